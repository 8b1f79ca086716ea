"""Give every rung its translations. A rule that has none of its own borrows a pack's for the same swap."""

from __future__ import annotations

from typing import Any

from router.base.codec import Json
from router.config import routes
from router.config.compiled import Config
from router.config.packs import shipped_packs
from router.model.config import Match, Route, RouteTrigger, Rung, Translation
from router.model.programs import WRAPPERS, plain_program

# The matched words -> the pack, the replacement and the translation of each shipped swap for them.
KnownSwaps = dict[str, list[tuple[str, str, Translation]]]


def compiled_translation(written: Any) -> Translation:
    """With a key for each single flag, and every flag whose value the mapping uses among the `valued`."""
    flags = {name: mapping for names, mapping in written["flags"].items() for name in names.split()}
    using = [
        name
        for name, mapping in flags.items()
        if "=" in name or "{}" in _texts(mapping) or "{number}" in _texts(mapping)
    ]
    valued = [
        *(name for names in written["valued"] for name in names.split()),
        *(name.partition("=")[0] for name in using),
    ]
    translation: Translation = written | {
        "flags": flags,
        "valued": list(dict.fromkeys(valued)),
        "wraps": False,
        "isAssumed": False,
    }
    return translation


def _texts(mapping: str | Json) -> str:
    return (
        mapping
        if isinstance(mapping, str)
        else " ".join(value for value in mapping.values() if isinstance(value, str))
    )


def swaps_of_packs() -> KnownSwaps:
    swaps: KnownSwaps = {}
    for name, pack in shipped_packs().items():
        for route in pack.routes:
            for rung in route.preferences:
                if route.match and rung.command and rung.translate:
                    translation = compiled_translation(rung.translate.model_dump(by_alias=True))
                    for words in route.match.programs:
                        swaps.setdefault(words, []).append(
                            (name, rung.command.replace("{}", words), translation)
                        )
    return swaps


def add_translations(route: Route, swaps: KnownSwaps, config: Config) -> None:
    programs = route["match"]["programs"] if route["match"] else []
    known = {words: _swaps_to_borrow(words, route["pack"], swaps) for words in programs}
    valued = [flag for each in known.values() for _, translation in each for flag in translation["valued"]]
    for rung in route["preferences"]:
        rung["translate"] = rung["translate"] and compiled_translation(rung["translate"])
        rung["translations"] = {
            words: _translation(words, rung, known[words]) for words in programs if rung["command"]
        }
        of_tool = [each for key, each in config.tool(rung["tool"])["commands"].items() if key in programs]
        for translation in filter(None, [rung["translate"], *of_tool]):
            valued += translation["valued"]
    route["valued"] = list(dict.fromkeys(valued))


def _translation(words: str, rung: Rung, known: list[tuple[str, Translation]]) -> Translation:
    if rung["translate"]:
        return rung["translate"]
    command = (rung["command"] or "").replace("{}", words)
    for theirs, translation in known:
        if command == theirs or command.startswith(f"{theirs} -"):
            return translation
    assumed = compiled_translation(routes.Translation().model_dump(by_alias=True))
    # `uv run pytest` wraps pytest, but `just test` only shares a word with a rule on `test`.
    before = command.removesuffix(f" {words}")
    assumed["wraps"] = before != command and ("{}" in (rung["command"] or "") or _is_wrapper(before))
    assumed["isAssumed"] = True
    if not assumed["wraps"]:
        assumed["valued"] = [flag for _, each in known for flag in each["valued"]]
        assumed["passes"] = [flag for _, each in known for flag in each["passes"]]
    return assumed


def _is_wrapper(words: str) -> bool:
    """Whether the program after these words is run with the words that follow it."""
    return words.endswith(("&&", ";")) or any(
        f"{words} ".startswith(f"{key} ") for key in (*WRAPPERS, "python -m", "python3 -m", "docker compose")
    )


def _swaps_to_borrow(words: str, pack: str, swaps: KnownSwaps) -> list[tuple[str, Translation]]:
    """A user's rule may borrow from any pack. A pack's rule takes nothing from another, which may be off."""
    program, space, rest = words.partition(" ")
    found = swaps.get(plain_program(program) + space + rest, [])
    return [(command, translation) for name, command, translation in found if pack in ("", name)]


def trigger_of(route: Route, match: Match) -> RouteTrigger:
    programs = [
        [plain_program(words.split()[0].rpartition("/")[2]), *(w for w in words.split()[1:] if w[0] != "-")]
        for words in match["programs"]
    ]
    if programs:
        return route["operation"], match["tools"], programs, "" if route["preferences"] else "filters too"
    if match["writes"]:
        return route["operation"], match["tools"], [list(map(_literal_part, match["writes"]))], "edit"
    return route["operation"], match["tools"], [], "url" if match["hosts"] else ""


def _literal_part(glob: str) -> str:
    """Text that every path which fits the glob has in it."""
    name = glob.rstrip("/").rpartition("/")[2]
    return "" if "[" in name or not name.strip(".") else max(name.replace("?", "*").split("*"), key=len)
