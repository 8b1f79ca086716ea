"""Read a draft: the rules that a model, or anyone else, has made from a project's instructions.

A draft is untrusted. Only its routes and packs can reach a config, and each route is read by itself, so that
one bad route doesn't sink the rest.
"""

import copy
import json
import posixpath
import re
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from router.config.schema import ConfigFile, describe_error, validated
from router.config.textfile import parse_object
from router.config.trust import drop_overruled
from router.front.codec import Json, as_list, as_object, as_text
from router.front.config import BUILT_IN_ROUTES
from router.front.errors import UserError
from router.importing.prompt import unescaped

_READ_KEYS = ("routes", "packs", "unenforceable")
_HARMLESS_KEYS = ("$schema", "version")
_MOST_ROUTES = 200
_MOST_EXAMPLES = 20
_LONGEST_NAME = 80
_FENCED = re.compile(r"^[ \t]*`{3,}[\w ]*\r?\n(.*?)^[ \t]*`{3,}[ \t]*\r?$", re.DOTALL | re.MULTILINE)
_FORM = 'a draft is one JSON object with "routes" and "packs"; docs/import.md shows one'


class Rejected(Exception):
    """A drafted rule or pack can't be used. The message is the reason, for the user and for the drafter."""


@dataclass
class Draft:
    routes: list[Json] = field(default_factory=list)  # As they were written, so none is known to be valid.
    packs: list[str] = field(default_factory=list)
    unenforceable: list[Json] = field(default_factory=list)  # Each has a `source` and a `reason`.
    ignored: list[str] = field(default_factory=list)  # The keys that a draft may not set.


def read_draft(text: str, origin: str) -> Draft:
    """Return the draft in a text, or raise a UserError that names its `origin`."""
    written = unescaped(_object_in(text.removeprefix("\ufeff"), origin))
    for key in _READ_KEYS:
        if not isinstance(written.get(key) or [], list):
            raise UserError(f'{origin}: "{key}" must be a list', _FORM)
    routes = as_list(written.get("routes"))
    if len(routes) > _MOST_ROUTES:
        raise UserError(f"{origin}: a draft may have at most {_MOST_ROUTES} routes", "import it in parts")
    return Draft(
        routes=list(map(as_object, routes)),
        packs=list(dict.fromkeys(str(name).strip().lower() for name in as_list(written.get("packs")))),
        unenforceable=list(map(_unenforceable, as_list(written.get("unenforceable")))),
        ignored=[key for key in written if key not in (*_READ_KEYS, *_HARMLESS_KEYS)],
    )


def _object_in(text: str, origin: str) -> Json:
    """Return the JSON object of a text. A model may have put a code fence or some prose around it."""
    if not text.strip():
        raise UserError(f"{origin} is empty", _FORM)
    try:
        return parse_object(text, Path(origin), comments=True)
    except UserError as error:
        problem = str(error)
    for part in [*reversed(_FENCED.findall(text)), text[text.find("{") : text.rfind("}") + 1]]:
        try:
            written = parse_object(part, Path(origin), comments=True)
        except UserError:
            continue
        if any(key in written for key in _READ_KEYS):
            return written
    raise UserError(problem, _FORM)


def _unenforceable(written: object) -> Json:
    entry = as_object(written)
    source = as_object(entry.get("source"))
    return {
        "source": {"file": as_text(source.get("file")), "quote": as_text(source.get("quote"))},
        "reason": as_text(entry.get("reason")),
    }


def drafted_name(written: Json) -> str:
    """Return a drafted route's name as plain words, which are safe to type after `remove-route`."""
    name = re.sub(r"[^\w.:-]+", "-", as_text(written.get("operation")).lower())
    return name[:_LONGEST_NAME].strip("-")


def checked_route(written: Json) -> Json:
    """Return a drafted route as a config may have it, or raise Rejected."""
    name = drafted_name(written)
    if not name:
        raise Rejected('it must be an object with an "operation", which is its name')
    if name in BUILT_IN_ROUTES.values():
        raise Rejected("a draft can't change a built-in route")
    try:
        json.dumps(written, ensure_ascii=False, allow_nan=False).encode()
    except ValueError:
        raise Rejected("it has a character or a number that a config file can't hold") from None
    route = {key: copy.deepcopy(value) for key, value in written.items() if value not in (None, "", [])}
    route["operation"] = name
    mode = as_text(route.get("mode")).strip().lower()
    if mode in ("off", "shadow", "rewrite"):
        raise Rejected(f'a draft can\'t set the mode "{mode}"')
    if not route.get("match"):
        raise Rejected('it has no "match", and a draft can only add rules')
    if not route.get("source"):
        raise Rejected('it has no "source" with the file and the quote of its sentence')
    if isinstance(route.get("examples"), list):
        route["examples"] = [_with_one_result(as_object(example)) for example in route["examples"]]

    as_config = {"routes": [route]}
    try:
        validated(ConfigFile, as_config)
    except ValidationError as error:
        problem = describe_error(error.errors()[0], as_config)
        raise Rejected(f"it is not a valid route: {problem.removeprefix(f'routes[{name}].')}") from None
    # The user's own layer may do more than a project's, but these words come from the project.
    if drop_overruled({"routes": {name: route}}):
        raise Rejected('a project\'s rule may not put a fixed path, address or command in "translate"')
    _check_has_both_examples(route.get("examples", []))

    if mode:
        route["mode"] = mode
    if mode == "never" and route.get("preferences"):
        # A firm rule would strand an agent that lacks the replacement.
        route["mode"] = "strict"
    return route


def _with_one_result(example: Json) -> Json:
    """Models also say "stops" beside what a call suggests, or give a result as the opposite one's false."""
    plain = {key: value for key, value in example.items() if value is not None and value is not False}
    if plain.get("suggests"):
        plain.pop("stops", None)
    elif example.get("passes") is False:
        plain["stops"] = True
    elif example.get("stops") is False:
        plain["passes"] = True
    return plain


def _check_has_both_examples(examples: list[Json]) -> None:
    if all(example.get("passes") for example in examples):
        raise Rejected("it has no example of a call that it stops")
    if not any(example.get("passes") for example in examples):
        raise Rejected("it has no example of a call that it lets pass")
    if len(examples) > _MOST_EXAMPLES:
        raise Rejected(f"it has more than {_MOST_EXAMPLES} examples")


def confined_match(match: Json, folder: str) -> Json:
    """Return a match that holds only in the folder of a nested file, with its globs starting there."""
    if not folder:
        return match
    folders = [_folder_below(name, folder) for name in match.get("folders", [])]
    return _with_globs_below(match, folder) | {"folders": list(dict.fromkeys(folders)) or [folder]}


def _folder_below(name: str, folder: str) -> str:
    name = posixpath.normpath(name.removesuffix("/**").strip("/"))
    if f"{name}/".startswith(f"{folder}/"):
        return name
    if name == "." or ".." in name.split("/") or folder.startswith(f"{name}/"):
        return folder
    return f"{folder}/{name}"


def _with_globs_below(match: Json, folder: str) -> Json:
    moved = dict(match)
    for key in ("writes", "paths"):
        if key in match:
            moved[key] = [_glob_below(glob, folder) for glob in match[key]]
    if "except" in match:
        moved["except"] = [_with_globs_below(exception, folder) for exception in match["except"]]
    return moved


def _glob_below(glob: str, folder: str) -> str:
    fits_any_depth = "/" not in glob.rstrip("/") or glob.startswith("**/")
    path = glob.removeprefix("./").removeprefix("/")
    if fits_any_depth or path.startswith(("~", f"{folder}/")):
        return glob
    return f"{folder}/{path}"
