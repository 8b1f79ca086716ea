"""Run installed hooks on a sample call, with a scratch folder for their state."""

from __future__ import annotations

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from router.model.log import LogRecord
from router.reports.history import read_log

SAMPLE = "sed -i s/a/b/ sample.txt"
PATIENCE = 20


class Trial:
    def __init__(self, state: str, environment: dict[str, str], logs: str) -> None:
        self._state, self._environment = Path(state), environment | {"TOOL_ROUTER_HOME": state}
        self._logs = logs

    def run(self, command: list[str], text: str) -> str:
        """What is wrong with how it ends, if anything."""
        try:
            done = subprocess.run(
                command, input=text.encode(), env=self._environment, capture_output=True, timeout=PATIENCE
            )
        except subprocess.TimeoutExpired:
            return "hangs"
        except OSError:
            return "can't be started"
        if done.returncode:
            return f"exits with {done.returncode}"
        return "prints something other than JSON" if done.stdout.strip()[:1] not in (b"", b"{") else ""

    def _records(self) -> list[LogRecord]:
        return [record for folder in self._state.glob(self._logs) for record in read_log(str(folder))]

    def fault(self) -> str:
        return next((record["reason"] for record in self._records() if record["event"] == "error"), "")

    def has_classified(self) -> bool:
        return any(record.get("classes") == ["local-modify"] for record in self._records())


@contextmanager
def trial_with(environment: dict[str, str], logs: str = "projects/*") -> Iterator[Trial]:
    """`logs` matches the folders, below the scratch one, that this host's hooks log to."""
    with tempfile.TemporaryDirectory() as state:
        yield Trial(state, environment, logs)
