"""Have the user's own agent program answer a prompt, headless, in an empty folder and within a time limit.

Each host's `Headless` knows the flags that leave its program nothing to do but answer.
"""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from router.front.errors import UserError
from router.hosts.common.headless import Headless, NoAnswer, NotIsolated, Session
from router.hosts.common.setup import Setup
from router.hosts.registry import SETUPS
from router.importing.timed_program import TimedProgram, TooSlow

DEFAULT_SECONDS = 600
_OTHER_WAY = (
    "give the output of `tool-router import-rules --print-prompt` to a model, and its answer to --from"
)
_SIGNED_OUT = re.compile(
    r"\b401\b|/login|(not|n't) (logged|signed) in|(log|sign) in again|unauthori[sz]ed|authenticat|api.key"
    r"|missing environment variable",
    re.IGNORECASE,
)
_LONGEST_COMPLAINT = 300


def default_drafter(variables: Mapping[str, str]) -> Setup:
    """Return the first host that can draft and is installed, or else the first of all."""
    for setup in SETUPS.values():
        if setup.HEADLESS and _find(setup.HEADLESS.PROGRAM, variables):
            return setup
    return next(iter(SETUPS.values()))


def check_drafter(setup: Setup, variables: Mapping[str, str]) -> None:
    """Raise UserError if this host can't draft or is not installed. This runs nothing."""
    _program_of(setup, _headless_of(setup), variables)


def ask_agent(
    setup: Setup,
    prompt: str,
    variables: Mapping[str, str],
    seconds: float = DEFAULT_SECONDS,
    progress: Callable[[float], None] = lambda elapsed: None,
) -> str:
    """Return the text of the agent's answer, or raise UserError.

    `variables` is the user's environment. `progress` gets the seconds that have passed, about once a second.
    """
    headless = _headless_of(setup)
    path = _program_of(setup, headless, variables)
    with tempfile.TemporaryDirectory(prefix="tool-router-", ignore_cleanup_errors=True) as scratch:
        empty = Path(scratch, "empty")
        empty.mkdir()
        inherited = _outside_any_session(variables) | {"PWD": str(empty)}
        program = TimedProgram(path, empty, inherited, seconds, progress)
        folders = setup.host.folders(str(empty), lambda name: variables.get(name, ""))
        try:
            return headless.answer(prompt, Session(folders, Path(scratch), inherited, program.run))
        except NotIsolated as reason:
            raise _refusal(setup, str(reason)) from None
        except NoAnswer as complaint:
            raise _failure(setup, headless, str(complaint)) from None
        except TooSlow:
            problem = f"{setup.TITLE} gave no answer within {seconds:g} seconds, and was stopped"
            raise UserError(problem, f"try again, or {_OTHER_WAY}") from None
        except OSError as error:
            problem = f"{path} could not be run: {error.strerror}"
            raise UserError(problem, f"install {setup.TITLE} again, or {_OTHER_WAY}") from None


def _headless_of(setup: Setup) -> Headless:
    if setup.HEADLESS is None:
        raise _refusal(setup, "we know no sure way to turn them all off")
    return setup.HEADLESS


def _program_of(setup: Setup, headless: Headless, variables: Mapping[str, str]) -> str:
    if path := _find(headless.PROGRAM, variables):
        return path
    raise UserError(
        f"{setup.TITLE} is not installed: `{headless.PROGRAM}` was not found on PATH",
        f"install it, pick another agent with --host, or {_OTHER_WAY}",
    )


def _find(program: str, variables: Mapping[str, str]) -> str | None:
    # A relative entry of PATH would find a program among the project's own files.
    folders = filter(os.path.isabs, variables.get("PATH", "").split(os.pathsep))
    return shutil.which(program, path=os.pathsep.join(folders))


def _outside_any_session(variables: Mapping[str, str]) -> dict[str, str]:
    """Return the environment without what an agent's session adds, since an agent may have started us."""
    added = {name for setup in SETUPS.values() if setup.HEADLESS for name in setup.HEADLESS.SESSION_VARIABLES}
    return {name: value for name, value in variables.items() if name not in added}


def _refusal(setup: Setup, reason: str) -> UserError:
    return UserError(
        f"{setup.TITLE} can't draft here, since it must run with no tools, servers or hooks: {reason}",
        f"pick another agent with --host, or {_OTHER_WAY}",
    )


def _failure(setup: Setup, headless: Headless, complaint: str) -> UserError:
    # The cause comes last, after any warnings. Control characters must not reach the user's terminal.
    said = "".join(filter(str.isprintable, " ".join(complaint.split())))[-_LONGEST_COMPLAINT:]
    if _SIGNED_OUT.search(said):
        problem = f"{setup.TITLE} is not signed in: {said}"
        return UserError(problem, f"sign in with `{headless.SIGN_IN}`, or {_OTHER_WAY}")
    return UserError(
        f"{setup.TITLE} failed: {said}",
        f"check that `{headless.PROGRAM}` is up to date, signed in and online, or {_OTHER_WAY}",
    )
