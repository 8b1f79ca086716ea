"""`Headless`, the base class through which a host's program answers one prompt, and can do nothing else.

A host has a subclass only if tests show that its real program then has no tool, server, hook or instructions.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from subprocess import CompletedProcess

from router.front.request import Folders

# This replaces the host's own system prompt, which is long and speaks of tools.
SYSTEM_PROMPT = (
    "You have no tools. Read the user's message with care, and answer in the form that it asks for."
)


class NotIsolated(Exception):
    """The program can't be kept from running a tool, a server or a hook. The message is a clause on why."""


class NoAnswer(Exception):
    """The program failed. The message is what it said."""


@dataclass
class Session:
    """What a host needs in order to run its program."""

    folders: Folders
    scratch: Path  # A private folder for any files that the run needs. The program works in another.
    variables: dict[str, str]  # The program's environment, which the host may change.
    # Runs the program in an empty folder, with these arguments and this input.
    run: Callable[[Sequence[str], str], CompletedProcess[str]]


class Headless(ABC):
    """Has one host's program answer a prompt under the user's own sign-in."""

    PROGRAM: str
    SIGN_IN: str  # The command by which the user signs in.
    # The host sets these for the commands of a session. They would tie a new run to that session.
    SESSION_VARIABLES: Sequence[str]

    @abstractmethod
    def answer(self, prompt: str, session: Session) -> str:
        """Return the model's answer. Raise NotIsolated before anything is sent, or NoAnswer."""


def complaint_in(done: CompletedProcess[str]) -> str:
    """Return what a program that failed has said."""
    return f"{done.stdout}\n{done.stderr}".strip() or f"it exited with {done.returncode}"
