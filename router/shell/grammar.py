"""The tree-sitter parser for bash.

The two packages' `__init__` files import `typing` and `importlib.resources`, which cost as much as
starting Python, so their extension modules are loaded directly. One of those imports `re` and `enum`,
which cost as much again, only for queries and logging, which we never use: it gets stand-ins. If any of
this fails, the public API does the job.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tree_sitter import Parser

_made: list[Parser] = []


def _load_extension(package: str) -> Any:
    import _imp

    name = f"{package}._binding"
    if name in sys.modules:
        return sys.modules[name]
    finder = sys.modules["_frozen_importlib_external"].PathFinder
    spec = finder.find_spec(name, finder.find_spec(package).submodule_search_locations)
    module = _imp.create_dynamic(spec)
    _imp.exec_dynamic(module)
    return module


class _StandIn:
    """All that the extension takes from `re` and `enum`."""

    @staticmethod
    def compile(*arguments: Any) -> Any:
        import re

        return re.compile(*arguments)

    @staticmethod
    def IntEnum(name: str, *_: Any) -> type:
        return type(name, (int,), {})


def direct_parser() -> Parser:
    modules: dict[str, Any] = sys.modules
    missing = [name for name in ("re", "enum") if name not in modules]
    modules.update(dict.fromkeys(missing, _StandIn))
    try:
        binding = _load_extension("tree_sitter")
    finally:
        for name in missing:
            del modules[name]
    parser: Parser = binding.Parser(binding.Language(_load_extension("tree_sitter_bash").language()))
    return parser


def public_parser() -> Parser:
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))


def new_parser() -> Parser:
    try:
        return direct_parser()
    except Exception:
        return public_parser()


def shared_parser() -> Parser:
    if not _made:
        _made.append(new_parser())
    return _made[0]
