"""Drive the real Claude Code in its terminal UI, where a person answers its prompts."""

import os
import pty
import re
import select
import subprocess
import termios
import time
from contextlib import contextmanager

from tests.support.claude import PROMPT, claude_binary, environment_for, results_in
from tests.support.scripted_api import Api

_ESCAPES = re.compile(r"\x1b(?:\[[0-9;?<>=]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[()][0-9A-B]|[=>78])")
_PATIENCE = 90


class Terminal:
    def __init__(self, descriptor, api):
        self._descriptor, self._api, self._output = descriptor, api, b""

    @property
    def text(self):
        """All that has been shown, without any blanks, since the UI draws those by moving the cursor."""
        return "".join(_ESCAPES.sub("", self._output.decode(errors="replace")).split())

    @property
    def results(self):
        bodies = [request["body"] for request in self._api.requests if request["script"] == PROMPT]
        return results_in(bodies[-1]) if bodies else []

    def shows(self, words):
        return "".join(words.split()) in self.text

    def wait_until(self, condition):
        give_up_at = time.monotonic() + _PATIENCE
        while not condition():
            assert time.monotonic() < give_up_at, self.text[-1500:]
            self._read(0.1)

    def answer(self, words, keys):
        """Wait for a prompt with these words, and press the keys. The UI ignores keys that come at once."""
        self.wait_until(lambda: self.shows(words))
        ready_at = time.monotonic() + 1.5
        self.wait_until(lambda: time.monotonic() > ready_at)
        self._output = b""
        os.write(self._descriptor, keys)

    def _read(self, seconds):
        if select.select([self._descriptor], [], [], seconds)[0]:
            self._output += os.read(self._descriptor, 1 << 16)


@contextmanager
def claude_in_terminal(box, script, *flags):
    box.write(
        box.claude / ".claude.json",
        {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": ["dummy"]},
            "projects": {str(box.project): {"hasTrustDialogAccepted": True}},
        },
    )
    api = Api({PROMPT: script})
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (50, 200))
    environment = environment_for(box, api.url) | {"TERM": "xterm"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    command = [claude_binary(), PROMPT, *(flags or ["--permission-mode", "default"])]
    host = subprocess.Popen(command, cwd=box.project, env=environment, **streams)
    try:
        yield Terminal(ours, api)
    finally:
        host.kill()
        host.wait()
        api.shutdown()
        api.server_close()
        os.close(ours)
        os.close(theirs)
