"""A cheap test for the routes whose match a call may fit. It may say yes wrongly, but never no."""

from __future__ import annotations

from router.classify.call import named_path
from router.model.programs import plain_program

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.config.compiled import Config
    from router.model.config import Route
    from router.model.tools import ToolCall

_PLAIN = str.maketrans({**dict.fromkeys("'\"\\"), **dict.fromkeys(";&()`<>=", " "), "|": " | "})


def candidate_routes(call: ToolCall, command: str, cwd: str, config: Config) -> tuple[list[Route], bool]:
    """The routes, and whether they need the command parsed even if it has no class."""
    routes, needs_parse, words = [], False, None
    for name, tools, programs, kind in config.triggers:
        if kind == "edit":
            path = "" if command else " ".join([named_path(call, config, cwd), *call.more_paths])
            if not command and not any(part in path for parts in programs for part in parts):
                continue
        elif programs:
            words = words or command_words(command)
            if not command or not any(map(words[kind == "filters too"].issuperset, programs)):
                continue
        elif command and kind == "url" and "://" not in command:
            continue
        if tools and not config.covers(tools, call.tool):
            continue
        needs_parse = needs_parse or kind != "edit"
        routes.append(name)
    return [config.routes[name] for name in routes], needs_parse


def command_words(command: str) -> tuple[set[str], set[str]]:
    """The words and the programs that they may name: without those that follow a pipe, and with them."""
    tokens = command.replace("\\\n", "").replace("||", ";").translate(_PLAIN).split()
    unpiped = {token for before, token in zip(["", *tokens], tokens, strict=False) if before != "|"}
    return _with_programs(unpiped), _with_programs(set(tokens))


def _with_programs(words: set[str]) -> set[str]:
    return words | {
        plain_program(word.rpartition("/")[2]) for word in words if "/" in word or word[-1].isdigit()
    }
