"""An installed hook denies a call only if it can read its host's flags, and keep a record of the denial."""

import json
import shlex
import shutil
import sys
from itertools import count

import pytest

from router.hosts.common.settings import command_of, hooks_on
from tests.support.agent import SED

# It stands in for a host, and runs the hook's command from the environment.
HOST = "import os, subprocess; subprocess.run(['/bin/sh', '-c', os.environ['HOOK']])"
HOOKS = {
    "copilot": (".github/hooks/tool-router.json", "preToolUse"),
    "gemini": (".gemini/settings.json", "BeforeTool"),
}


@pytest.fixture
def is_denied(box, cli):
    times = count(1)

    def run(host, *flags, wrapper=(), in_shell=False):
        path, event = HOOKS[host]
        if not (box.project / path).exists():
            cli("install-hooks", "--host", host)
        (hook,) = map(command_of, hooks_on(json.loads(box.read(path)), event))
        payload = {"sessionId": "s", "cwd": str(box.project), "toolName": "bash", "timestamp": next(times)}
        payload |= {"toolArgs": {"command": SED}, "tool_input": {"command": SED}}
        payload |= {"session_id": "s", "tool_name": "run_shell_command"}
        hook = f"/bin/sh -c {shlex.quote(hook)}; true" if in_shell else hook
        variables = box.env | {"COPILOT_CLI": "1", "HOOK": hook}
        command = [*wrapper, sys.executable, "-c", HOST, *flags]
        done = box.run(*command, stdin=json.dumps(payload).encode(), env=variables)
        assert done.returncode == 0, done.stderr
        return b'"deny"' in done.stdout

    return run


def hiding(box, folder):
    """The start of a command that finds `folder` empty, and whose writes to it are thrown away."""
    wrapper = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', str(folder)]
    if not shutil.which("unshare") or box.run(*wrapper, "true").returncode:
        pytest.skip("this system allows no private mount")
    return wrapper


@pytest.mark.parametrize("host", HOOKS)
def test_without_proc_the_flags_are_unknown_and_nothing_is_denied(box, is_denied, host):
    assert not is_denied(host, wrapper=hiding(box, "/proc"))
    assert is_denied(host)


@pytest.mark.parametrize("in_shell", [False, True])
def test_the_flags_are_the_hosts_and_not_those_of_a_shell_in_between(is_denied, in_shell):
    assert not is_denied("copilot", "--deny-tool", "shell(sed)", in_shell=in_shell)
    assert not is_denied("copilot", "--deny-tool", "process(sed)", in_shell=in_shell)
    assert is_denied("copilot", "--deny-tool", "shell(rm)", "url(a.test)", in_shell=in_shell)


def test_copilot_is_denied_nothing_while_the_record_is_thrown_away(box, is_denied):
    (box.root / "state").mkdir(exist_ok=True)
    wrapper = hiding(box, box.root / "state")
    assert not any(is_denied("copilot", wrapper=wrapper) for _ in range(2))
    assert is_denied("copilot")
