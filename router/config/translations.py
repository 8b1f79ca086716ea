"""Compiles the tables that say how a command carries over to another command or to a tool.

Users write such a table in two forms: a rule's `translate` or a tool's `commands`, and a cloud operation's
`forms` or `clients`. Both become a `Translation`, which `router.rules.translator` applies. A rule that has
no table of its own borrows the one that a pack has for the same swap.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from router.config.packs import shipped_packs
from router.config.schema import validated
from router.front.classify.command_line import known_flags
from router.front.classify.usage import TAKE_A_VALUE
from router.front.codec import Json
from router.front.config import Config
from router.front.programs import WRAPPERS, plain_program
from router.model.config import Route, Rung, Translation
from router.model.flags import CommandFlags, ProgramFlags

# The key is the matched words. Each swap is its pack, its replacement, and its translation as written.
KnownSwaps = dict[str, list[tuple[str, str, Json]]]


def compile_commands(tools: Json, systems: Json, catalogue: Mapping[str, ProgramFlags]) -> None:
    """Compile, in place, the `commands` of every tool and the `forms` and `clients` of every system."""
    for tool in tools.values():
        tool["commands"] = {
            words: compiled_translation(written, _flags_of(words, catalogue))
            for key, written in tool["commands"].items()
            for words in key.split("|")
        }
    for system in systems.values():
        carry = system["carry"]
        carry["clients"] = {
            words: _compiled_client(flags, _flags_of(words, catalogue))
            for words, flags in carry["clients"].items()
        }
        for operation in system["operations"].values():
            operation["forms"] = {
                words: _compiled_form(written, _flags_of(f"{system['cli']} {words}", catalogue))
                for key, written in operation["forms"].items()
                for words in key.split("|")
            }


def _compiled_client(flags: Json, known: CommandFlags) -> Translation:
    """Return an HTTP client's table, which maps a flag to the part of the request that its value gives."""
    valued = [names for names, role in flags.items() if isinstance(role, str)]
    return compiled_translation(_empty_translation() | {"flags": flags, "valued": valued}, known)


def _compiled_form(form: Json, known: CommandFlags) -> Translation:
    """Return a cloud form as a translation, in which "body:text" becomes the template {"body": "{text}"}."""
    written: Json = _empty_translation() | form | {"flags": {}, "valued": []}
    written["input"] = written.pop("implies")
    for names, meaning in form["flags"].items():
        if isinstance(meaning, str):
            name, _, kind = meaning.partition(":")
            written["flags"][names] = {name: "{" + kind + "}"}
            written["valued"].append(names)
        else:
            written["flags"][names] = meaning
    return compiled_translation(written, known)


def _flags_of(words: str, catalogue: Mapping[str, ProgramFlags]) -> CommandFlags:
    if not words.strip():
        return {}
    # A leading flag may mean something else after the subcommand, as docker's -c does.
    return {name: flag for name, flag in known_flags(words, catalogue).items() if flag[0] != "leading"}


def compiled_translation(written: Any, known: CommandFlags) -> Translation:
    """Return a translation that has a key for each spelling of a flag, and lists every valued flag.

    `known` is what the catalogue says of the command's flags. Where the two disagree, the translation wins.
    """
    flags = {name: mapping for names, mapping in written["flags"].items() for name in names.split()}
    for name, mapping in list(flags.items()):
        for spelling in _in_every_spelling([name], known):
            flags.setdefault(spelling, mapping)
    valued = _in_every_spelling(" ".join(written["valued"]).split(), known)
    valued += [name.partition("=")[0] for name in flags if "=" in name or _uses_value(flags[name])]
    valued += [name for name, (kind, _) in known.items() if kind in TAKE_A_VALUE and name not in flags]
    translation: Translation = written | {
        "flags": flags,
        "valued": list(dict.fromkeys(valued)),
        "passes": _in_every_spelling(written["passes"], known),
        "wraps": False,
        "isAssumed": False,
    }
    return translation


def _in_every_spelling(names: Iterable[str], known: CommandFlags) -> list[str]:
    spellings = []
    for name in names:
        if name in known:
            spellings += known[name][1]
        else:
            spellings.append(name)
    return spellings


def _uses_value(mapping: str | Json) -> bool:
    if isinstance(mapping, str):
        return "{}" in mapping or "{number}" in mapping
    return any(_uses_value(slot) for slot in mapping.values() if isinstance(slot, str))


def _empty_translation() -> Json:
    empty: Json = validated(Translation, {})
    return empty


def swaps_of_packs() -> KnownSwaps:
    """Return every swap of one command for another that a shipped pack has a translation for."""
    swaps: KnownSwaps = {}
    for name, pack in shipped_packs().items():
        for route in pack.routes:
            for rung in route["preferences"]:
                if route["match"] and rung["command"] and rung["translate"]:
                    written = dict(rung["translate"])
                    for words in route["match"]["programs"]:
                        swaps.setdefault(words, []).append(
                            (name, rung["command"].replace("{}", words), written)
                        )
    return swaps


def add_translations(route: Route, swaps: KnownSwaps, config: Config) -> None:
    """Give each rung its translations, and the route all the valued flags that those know of."""
    programs = []
    if route["match"]:
        programs = route["match"]["programs"]
    borrowed = {words: _swaps_to_borrow(words, route["pack"], swaps, config) for words in programs}
    translations = [translation for of_words in borrowed.values() for _, translation in of_words]
    for rung in route["preferences"]:
        rung["translations"] = {}
        if written := rung["translate"]:
            for words in programs:
                rung["translations"][words] = _compiled_swap(written, words, bool(route["pack"]), config)
            rung["translate"] = compiled_translation(written, {})
            translations += [rung["translate"], *rung["translations"].values()]
        elif rung["command"]:
            rung["translations"] = {words: _unwritten(words, rung, borrowed[words]) for words in programs}
        of_tool = config.tool(rung["tool"])["commands"]
        translations += [of_tool[words] for words in of_tool if words in programs]
    valued = [flag for translation in translations for flag in translation["valued"]]
    route["valued"] = list(dict.fromkeys(valued))
    mapped = dict.fromkeys(flag for translation in translations for flag in translation["flags"])
    route["switches"] = [flag for flag in mapped if flag not in valued]


def _compiled_swap(written: Any, words: str, is_from_pack: bool, config: Config) -> Translation:
    """Return a rung's translation for some matched words. A pack's gets the catalogue's passing flags."""
    if is_from_pack:
        program = plain_program(words.partition(" ")[0])
        passing = [*config.passing_flags.get(program, []), *config.passing_flags.get(words, [])]
        written = written | {"passes": [*written["passes"], *dict.fromkeys(passing)]}
    return compiled_translation(written, _flags_of(words, config.flags))


def _swaps_to_borrow(
    words: str, own_pack: str, swaps: KnownSwaps, config: Config
) -> list[tuple[str, Translation]]:
    """Return the replacement and the translation of each pack's swap for these words.

    A user's rule may borrow from any pack. A pack's rule takes nothing from another pack, which may be off.
    """
    program, space, rest = words.partition(" ")
    return [
        (command, _compiled_swap(written, words, True, config))
        for pack, command, written in swaps.get(plain_program(program) + space + rest, [])
        if own_pack in ("", pack)
    ]


def _unwritten(words: str, rung: Rung, borrowed: list[tuple[str, Translation]]) -> Translation:
    """Return the translation for a rung that has none: a pack's for the same swap, or an assumed one."""
    template = rung["command"] or ""
    command = template.replace("{}", words)
    for replacement, translation in borrowed:
        if command == replacement or command.startswith(f"{replacement} -"):
            return translation
    assumed = compiled_translation(_empty_translation(), {})
    assumed["isAssumed"] = True
    # `uv run pytest` wraps pytest, but `just test` only shares a word with a rule on `test`.
    before = command.removesuffix(f" {words}")
    is_whole_command = "{}" in template or " " in words or _is_wrapper(before)
    assumed["wraps"] = before != command and is_whole_command
    if not assumed["wraps"]:
        for _, translation in borrowed:
            assumed["valued"] += translation["valued"]
            assumed["passes"] += translation["passes"]
    return assumed


def _is_wrapper(words: str) -> bool:
    """Return whether a program that stands after these words is run with the words that follow it."""
    if words.endswith(("&&", ";")):
        return True
    wrappers = (*WRAPPERS, "python -m", "python3 -m", "docker compose")
    return any(f"{words} ".startswith(f"{wrapper} ") for wrapper in wrappers)
