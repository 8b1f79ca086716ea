"""One result of checking a config or an install."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Final

from router.model.sets import Level

OK: Final = "ok"
WARNING: Final = "warning"
ERROR: Final = "error"


@dataclass(frozen=True)
class Finding:
    level: Level
    problem: str
    fix: str = ""
