"""The schema of a config file, derived from the records in `router.model.config`.

`layers` and `packs` validate with it, and `scripts/generate` publishes it as a JSON Schema.
It imports pydantic, so a hook loads it only when a config has changed.
"""

import math
import operator
import re
from collections.abc import Callable, Sequence
from functools import cache, reduce
from types import UnionType
from typing import Annotated, Any, Literal, NotRequired, TypedDict, Union, get_args, get_origin

import typing_extensions
from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    JsonValue,
    StringConstraints,
    Tag,
    TypeAdapter,
    WrapValidator,
)
from pydantic_core import ErrorDetails
from typing_extensions import is_typeddict

from router.config.flags import WrittenFlags, WrittenGrammars
from router.front.codec import Json
from router.model.config import (
    ANY_CASE,
    BY_SHAPE,
    ONE_OR_MORE,
    TEXT_TEST,
    Also,
    CheckCatalogue,
    Distill,
    Example,
    Feature,
    Key,
    Keyword,
    Limits,
    Name,
    PromptRouting,
    Recipe,
    RegistrySettings,
    Removable,
    Route,
    Rung,
    Safeguards,
    SearchSettings,
    ServerEntry,
    System,
    ToolEntry,
    ToolName,
    VerbCondition,
    VerbTable,
    WrittenAs,
)
from router.model.sets import OverallMode, PackMode
from router.model.wording import did_you_mean

STRICT = ConfigDict(extra="forbid", strict=True)
# Verb tables have always been validated with pydantic's conversions on, so users' files may rely on them.
_LENIENT_RECORDS = (VerbTable, VerbCondition)
_LONGEST_TEST = 1000
_MOST_REPEATS = 10_000

# "$schema" is no identifier, so this record can't be written as a class.
ConfigFile = TypedDict(
    "ConfigFile",
    {
        "$schema": Annotated[str, Key("Where an editor finds this schema.", default="")],
        "version": Annotated[Literal[1], Key("The version of this file's format.", default=1)],
        "mode": Annotated[
            OverallMode, ANY_CASE, Key("How firmly the routes are applied.", default="enforce")
        ],
        "packs": Annotated[
            list[Keyword], Key("Shipped sets of rules to turn on. The layers' lists add up.", default=[])
        ],
        "packsOff": Annotated[
            list[Keyword], Key("Packs that a lower layer has turned on, and this one turns off.", default=[])
        ],
        "packModes": Annotated[
            dict[Keyword, Removable[Annotated[PackMode, ANY_CASE]]],
            Key("Maps a pack to the mode of those of its rules that have none of their own.", default={}),
        ],
        "showRedirects": Annotated[
            bool, Key("Show the user one line for each redirect and rewrite.", default=True)
        ],
        "routes": Annotated[list[Route], Key("Which tools to prefer for which calls.", default=[])],
        "section": Annotated[
            Literal["full", "brief"],
            ANY_CASE,
            Key("Whether the generated section has a table or a line for each route.", default="full"),
        ],
        "routedServers": Annotated[
            list[Name],
            Key(
                "Catalogued servers whose own tools are routed, besides those that a route names.", default=[]
            ),
        ],
        "servers": Annotated[dict[Name, Removable[ServerEntry]], Key("The known MCP servers.", default={})],
        "tools": Annotated[dict[ToolName, Removable[ToolEntry]], Key("The known tools.", default={})],
        "systems": Annotated[dict[Name, Removable[System]], Key("The known cloud systems.", default={})],
        "programs": Annotated[dict[Name, Removable[VerbTable]], Key("The known cloud CLIs.", default={})],
        "flags": WrittenFlags,
        "passingFlags": Annotated[
            dict[Name, Removable[list[Name]]],
            Key("For a program, the flags with which the packs leave its commands alone.", default={}),
        ],
        "choices": Annotated[
            list[Name],
            Key("Commands that do more than those they replace. No rewrite leads to one.", default=[]),
        ],
        "grammars": WrittenGrammars,
        "checks": Annotated[CheckCatalogue, Key("How the checks of `after` are recognised.", default={})],
        "safeguards": Annotated[Safeguards, Key("The checks that keep your protections whole.", default={})],
        "briefing": Annotated[Feature, Also(bool), Key("Tell the agent the rules at the start.", default={})],
        "promptRouting": Annotated[
            PromptRouting, Also(bool), Key("Let a prompt choose a server.", default={})
        ],
        "registry": Annotated[RegistrySettings, Also(bool), Key("Learn from what tools do.", default={})],
        "recipes": Annotated[dict[Name, Removable[Recipe]], Key("Plans for kinds of request.", default={})],
        "search": Annotated[SearchSettings, Key("Words that help to find tools.", default={})],
        "distill": Annotated[Distill, Also(bool), Key("Shorten long results.", default={})],
    },
)
ConfigFile.__doc__ = "One layer of tool-router's config. Objects merge by key, and null removes a key."


def validated(record: Any, written: object) -> Any:
    """Return a record as a file wrote it, with its defaults filled in. Raises pydantic's ValidationError.

    The result doesn't yet have the keys that the compiler adds.
    """
    return _adapter(record).validate_python(written)


def json_schema() -> Json:
    """Return the JSON Schema that we publish for editors."""
    schema = _adapter(ConfigFile).json_schema() | {"title": "tool-router config"}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


# From a record's declaration to a type that pydantic validates.


@cache
def _adapter(record: Any) -> TypeAdapter[Any]:
    return TypeAdapter(written_type(record))


def written_type(declared: Any) -> Any:
    """Return the type that pydantic validates a file's value against, for a type in a record."""
    origin = get_origin(declared)
    arguments = get_args(declared)
    if is_typeddict(declared):
        return _written_record(declared)
    if declared is Any:
        return JsonValue
    if origin is Annotated:
        inner, *marks = arguments
        return reduce(_with_mark, marks, written_type(inner))
    if origin in (Union, UnionType):
        return reduce(operator.or_, map(written_type, arguments))
    if origin in (list, dict):
        return origin[tuple(map(written_type, arguments))]
    return declared


@cache
def _written_record(record: Any) -> Any:
    """Return a TypedDict with the record's writable keys, and with its marks in pydantic's terms."""
    fields: dict[str, Any] = {}
    for name, declared in _writable_keys(record).items():
        fields[name] = written_type(declared)
        if name in record.__optional_keys__:
            fields[name] = NotRequired[fields[name]]
    # Before Python 3.12, pydantic takes only the TypedDict of typing_extensions.
    make_record: Any = typing_extensions.TypedDict
    written = make_record(record.__name__, fields)
    written.__doc__ = record.__doc__
    written.__pydantic_config__ = ConfigDict(extra="forbid", strict=record not in _LENIENT_RECORDS)
    if record in _RECORD_CHECKS:
        return Annotated[written, WrapValidator(_RECORD_CHECKS[record])]
    return written


def _writable_keys(record: Any) -> dict[str, Any]:
    """Return the declared type of each key that has a `Key` mark."""
    keys = {}
    for name, declared in record.__annotations__.items():
        if get_origin(declared) is NotRequired:
            (declared,) = get_args(declared)
        if any(isinstance(mark, Key) for mark in get_args(declared)):
            keys[name] = declared
    return keys


def _with_mark(written: Any, mark: object) -> Any:
    """Return a type with what one of the records' marks asks for."""
    if isinstance(mark, Key):
        # Validating the default {} of a record fills in that record's own defaults.
        field = Field(description=mark.description, validate_default=True, **mark.options)
        return Annotated[written, field]
    if isinstance(mark, Limits):
        return Annotated[written, StringConstraints(**mark.options)]
    if isinstance(mark, Also):
        return written | written_type(mark.other_type)
    if isinstance(mark, WrittenAs):
        return written_type(mark.other_type)
    if mark == ANY_CASE:
        return Annotated[written, BeforeValidator(_in_lower_case)]
    if mark == ONE_OR_MORE:
        return Annotated[written, BeforeValidator(_as_list, json_schema_input_type=list[str] | str)]
    if mark == TEXT_TEST:
        return Annotated[written, AfterValidator(_checked_test)]
    if mark == BY_SHAPE:
        return _chosen_by_shape(written)
    raise TypeError(f"unknown mark: {mark!r}")


def _chosen_by_shape(union: Any) -> Any:
    """Return a union that validates only an object as its last member, which is a verb's condition.

    In a plain union, a fault in a condition would be reported as "must be a boolean".
    """
    *values, condition = get_args(union)
    members: list[Any] = [
        Annotated[reduce(operator.or_, values), Tag("value")],
        Annotated[condition, Tag("condition")],
    ]
    return Annotated[reduce(operator.or_, members), Discriminator(_shape_of)]


# The checks that a type can't express.


def _in_lower_case(value: object) -> object:
    if isinstance(value, str):
        return value.strip().lower()
    return value


def _as_list(value: object) -> object:
    if isinstance(value, str):
        return [value]
    return value


def _shape_of(effect: object) -> str:
    if isinstance(effect, dict):
        return "condition"
    return "value"


def _checked_test(test: str) -> str:
    """Refuse a test that is too long, or a regular expression that is invalid or too slow to compile."""
    if len(test) > _LONGEST_TEST:
        raise ValueError(f"a test may have at most {_LONGEST_TEST:,} characters")
    if not test.startswith("re:"):
        return test
    pattern = test.removeprefix("re:")
    # Counted repeats are written out when a pattern is compiled, and those of nested groups multiply.
    group_repeats = map(int, re.findall(r"\)\{(\d{1,9})", pattern))
    other_repeats = map(int, re.findall(r"[^)]\{(\d{1,9})", pattern))
    if math.prod(group_repeats) * max(other_repeats, default=1) > _MOST_REPEATS:
        raise ValueError(f"its counted repeats come to more than {_MOST_REPEATS:,}")
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return test


def _checked_rung(written: Json, validate: Callable[[Json], Rung]) -> Rung:
    rung = validate(written)
    if not rung["command"] and "tool" not in written:
        raise ValueError("it needs a tool or a command")
    return rung


def _checked_example(written: Json, validate: Callable[[Json], Example]) -> Example:
    example = validate(written)
    has_one_call = bool(example["call"]) != bool(example["tool"])
    has_one_result = [bool(example["suggests"]), example["stops"], example["passes"]].count(True) == 1
    if not (has_one_call and has_one_result):
        raise ValueError('it needs a "call" or a "tool", and "stops", "suggests" or "passes"')
    return example


_RECORD_CHECKS: dict[Any, Callable[..., object]] = {Rung: _checked_rung, Example: _checked_example}


# From pydantic's errors to ours.


def describe_error(error: ErrorDetails, config_file: Json) -> str:
    """Return an error that was found in `config_file` in the form `key.path: cause`."""
    # pydantic puts the names of a union's members into the path, where they mean nothing to a user.
    type_names = {*json_schema()["$defs"], "typed-dict", "[key]", "condition", "value"}
    keys = [part for part in error["loc"] if part not in type_names]
    return f"{_key_path(keys, config_file)}: {_cause(error, keys)}"


def _key_path(keys: Sequence[int | str], config_file: Json) -> str:
    path = ""
    for key in keys:
        if path == ".routes":
            # The place of a route among all the layers' routes would not help the user to find it.
            path += f"[{config_file['routes'][key]['operation']}]"
        elif isinstance(key, int):
            path += f"[{key}]"
        else:
            path += f".{key}"
    return path.lstrip(".")


def _cause(error: ErrorDetails, keys: Sequence[int | str]) -> str:
    if error["type"] == "extra_forbidden":
        return f"unknown key{did_you_mean(str(keys[-1]), _keys_allowed_at(keys[:-1]))}"
    if error["type"] == "dict_type":
        return "must be an object"
    cause = error["msg"]
    if error["type"] == "literal_error":
        choices = error["ctx"]["expected"].split("'")[1::2]
        cause += f", not {error['input']!r}{did_you_mean(str(error['input']), choices)}"
    return cause.replace("Input should", "must").removeprefix("Value error, ")


def _keys_allowed_at(path: Sequence[int | str]) -> list[str]:
    """Return the keys of the record that lies at a path in a config file."""
    record = written_type(ConfigFile)
    for key in path:
        # An index, or a name that the user has chosen, leads to no other record.
        record = _record_in(record.__annotations__.get(key)) or record
    return list(record.__annotations__)


def _record_in(declared: object) -> Any:
    """Return the first record that a type holds, or None."""
    if is_typeddict(declared):
        return declared
    for argument in get_args(declared):
        if record := _record_in(argument):
            return record
    return None
