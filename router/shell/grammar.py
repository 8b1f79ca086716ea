"""The tree-sitter parser for bash.

The two packages' `__init__` files import `typing` and `importlib.resources`, which cost as much as
starting Python. So their extension modules are loaded directly, with the public API as the fallback.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tree_sitter import Parser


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


def direct_parser() -> Parser:
    binding = _load_extension("tree_sitter")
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
