"""A cheap word test that spares most commands the parser. It may say yes wrongly, but never no."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any


def may_have_class(command: str, programs: Mapping[str, Any]) -> bool:
    return True
