"""Read, merge and validate the config's layers: the default, the packs, the user's file and the project's.

Commands read the config from here. That is too slow for every call, so hooks load the result from the cache
that `router.front.config_cache` keeps.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import ValidationError

from router.config.compiler import compile_config
from router.config.packs import check_pack, pack_layer
from router.config.provenance import WrittenLayer, note_provenance
from router.config.schema import ConfigFile, describe_error, validated
from router.config.switches import LOCAL_ENDING, Switches, has_firm_rules
from router.config.textfile import parse_object, read_text
from router.config.trust import drop_overruled, keep_firm_rules
from router.front.codec import Json, as_list, as_object, as_texts
from router.front.config import BUILT_IN_ROUTES, FIRM_MODES, Config
from router.front.config_cache import default_files, project_files
from router.front.errors import UserError
from router.front.request import Folders
from router.model.config import Match, Route
from router.model.wording import did_you_mean

# A file may write `true` or `false` for one of these, in place of {"enabled": ...}.
_FEATURES = ("briefing", "promptRouting", "registry", "distill")
# These limits let a hook read and apply the config well within its deadline.
_MOST_MEGABYTES = 1
_MOST_ROUTES = 500
_MOST_IN_A_MATCH = 500
_MOST_IN_ALL_MATCHES = 2000
_HINT = "correct that key; docs/reference/config.md and tool-router.schema.json list them all"


def read_config(
    folders: Folders,
    extra: Path | None = None,
    packs: Sequence[str] = (),
    drafts: Mapping[str, str] | None = None,
) -> Config:
    """Return the config in force. `extra` goes on top as a project's layer would, and `packs` are on too."""
    paths = [folders.user_config, *project_files(folders), str(extra or "")]
    return read_layers([path for path in paths if path], folders.user_config, packs, drafts)


def read_committed_config(folders: Folders) -> Config:
    """Return the config of the layers that every teammate has. Committed files are made from this one."""
    return read_layers(project_files(folders, with_local=False))


def read_user_config(folders: Folders) -> Config:
    """Return the config without any of the project's layers."""
    if not folders.user_config:
        return read_layers([])
    return read_layers([folders.user_config], trusted=folders.user_config)


def read_layers(
    paths: Sequence[str],
    trusted: str = "",
    packs: Sequence[str] = (),
    drafts: Mapping[str, str] | None = None,
) -> Config:
    """Return the default config and the packs, with the files at `paths` on top. Raises UserError.

    Only the file at the `trusted` path may say what the safeguards rely on.
    `drafts` has texts to read in place of some of the files.
    """
    drafts = drafts or {}
    layers = [(path, read_layer(Path(path), drafts.get(path))) for path in paths]
    written = [WrittenLayer(_name_of(path, trusted), keys, _pop_packs(keys, path)) for path, keys in layers]
    trusted_packs = [name for layer in written if layer.name == "user" for name in layer.packs]
    chosen_packs = [name for layer in written for name in layer.packs]
    merged = _shipped_layers(list(dict.fromkeys([*chosen_packs, *packs])))

    trusted_part = merged
    checked = None
    own_layers = []
    switches = Switches()
    for path, layer in layers:
        packs_off = _pop_packs(layer, path, "packsOff")
        if path != trusted:
            packs_off = [name for name in packs_off if not (name in trusted_packs and has_firm_rules(name))]
        switches.turn_off(packs_off, layer, merged, path)
        if path != trusted:
            drop_overruled(layer)
            keep_firm_rules(layer, dict(layers).get(trusted, {}))
        if not layer:
            continue
        _clear_outdated_examples(layer)
        merged = _merge(merged, layer)
        # Validating after each layer shows which file is at fault.
        checked = _validate(merged, path)
        own_layers.append(layer)
        if path == trusted:
            trusted_part = merged

    default_path = default_files()[0]
    trusted_config = None
    if trusted_part is not merged:
        trusted_config = compile_config(_validate(trusted_part, default_path), [])
    config = compile_config(checked or _validate(merged, default_path), own_layers, trusted_config, switches)
    note_provenance(config, written)
    return config


def _name_of(path: str, trusted: str) -> str:
    if path == trusted:
        return "user"
    if path.endswith(LOCAL_ENDING):
        return "local"
    return "project"


def read_layer(path: Path, draft: str | None = None) -> Json:
    """Return one file ready to merge, with its short forms written out and its routes keyed by operation.

    `draft` is a text to read in place of the file.
    """
    text = draft
    if text is None:
        text = read_text(path, most_megabytes=_MOST_MEGABYTES).text
    layer = parse_object(text, path, comments=True)
    version = layer.get("version")
    if isinstance(version, int) and version > 1:
        raise UserError(f"{path}: version {version} is newer than this release reads", "upgrade tool-router")
    for feature in _FEATURES:
        if isinstance(layer.get(feature), bool):
            layer[feature] = {"enabled": layer[feature]}
    for tool in map(as_object, as_object(layer.get("tools")).values()):
        if "rung" in tool and "group" in tool:
            raise UserError(
                f'{path}: tools: "rung" is another name for "group", and both are given', "keep one of them"
            )
        if "rung" in tool:
            tool["group"] = tool.pop("rung")
    if isinstance(modes := layer.get("packModes"), dict):
        layer["packModes"] = {check_pack(name, f"{path}: packModes: "): mode for name, mode in modes.items()}
    if "routes" in layer:
        layer["routes"] = _routes_by_operation(layer["routes"], path)
    return layer


def _routes_by_operation(routes: object, path: Path) -> Json:
    if not isinstance(routes, list):
        raise UserError(f"{path}: routes: must be a list", _HINT)
    by_operation: Json = {}
    for index, route in enumerate(routes):
        if not isinstance(route, dict) or not isinstance(route.get("operation"), str):
            raise UserError(f'{path}: routes[{index}]: must be an object with an "operation"', _HINT)
        operation = route["operation"].strip().lower()
        if operation in by_operation:
            raise UserError(f'{path}: routes[{index}]: "{operation}" is given twice', "keep one of them")
        exceptions = as_object(route.get("frameworkExceptions"))
        for framework, exception in exceptions.items():
            if isinstance(exception, str):
                exceptions[framework] = {"language": exception}
        by_operation[operation] = route
    return by_operation


def _pop_packs(layer: Json, path: str, key: str = "packs") -> list[str]:
    """Take a list of packs out of a layer and return it. These lists add up, unlike all others."""
    names = layer.pop(key, None) or []
    if names != as_texts(names):
        raise UserError(f"{path}: {key}: must be a list of names", _HINT)
    return [check_pack(name, f"{path}: {key}: ") for name in names]


def _shipped_layers(packs: list[str]) -> Json:
    """Return the default config merged with these packs."""
    merged: Json = {"packs": packs}
    for path in default_files():
        merged = _merge(merged, read_layer(Path(path)))
    for name in packs:
        merged = _merge(merged, pack_layer(name))
    return merged


def _clear_outdated_examples(layer: Json) -> None:
    """Make a layer that changes what a rule does also drop the examples that the rule came with."""
    for route in layer.get("routes", {}).values():
        if "match" in route or "preferences" in route:
            route.setdefault("examples", [])


def _merge(base: Json, layer: Json) -> Json:
    """Return `base` with `layer` on top. Objects merge by key, null removes a key, and all else replaces."""
    merged = dict(base)
    for key, value in layer.items():
        if value is None:
            merged.pop(key, None)
        elif isinstance(value, dict):
            merged[key] = _merge(as_object(base.get(key)), value)
        else:
            merged[key] = value
    return merged


def _validate(merged: Json, path: str) -> Json:
    """Return merged layers as a ConfigFile with all its defaults. Raises a UserError that blames `path`."""
    routes = merged.get("routes", {})
    if len(routes) > _MOST_ROUTES:
        first_extra = list(routes)[_MOST_ROUTES]
        raise UserError(
            f"{path}: routes[{first_extra}]: a config and its packs may have at most {_MOST_ROUTES} routes",
            "join rules that differ only in what they match",
        )
    written = merged | {"routes": list(routes.values())}
    try:
        checked: Json = validated(ConfigFile, written)
    except ValidationError as error:
        raise UserError(f"{path}: {describe_error(error.errors()[0], written)}", _HINT) from None

    total_size = 0
    for route, written_route in zip(checked["routes"], written["routes"], strict=True):
        where = f"{path}: routes[{route['operation']}]"
        size = _match_size(route["match"])
        total_size += size
        if size > _MOST_IN_A_MATCH or total_size > _MOST_IN_ALL_MATCHES:
            raise UserError(
                f"{where}: a match may list at most {_MOST_IN_A_MATCH} names, globs and tests, "
                f"and all matches together {_MOST_IN_ALL_MATCHES:,}",
                "use wildcards",
            )
        if problem := _route_problem(route, written_route):
            raise UserError(f"{where}: {problem}", _HINT)
    # Verb tables stay as written, since defaults would hide what a table takes from its `sameAs`.
    return checked | {"programs": merged.get("programs", {})}


def _match_size(match: Match | None) -> int:
    """Return how many names, globs and tests a match lists, counting those of its exceptions."""
    if match is None:
        return 0
    lists = [
        match["tools"],
        match["programs"],
        match["flags"] or [],
        match["arguments"],
        match["writes"],
        match["paths"],
        match["hosts"],
        match["branches"],
        match["folders"],
        *match["input"].values(),
    ]
    return sum(map(len, lists)) + sum(1 + _match_size(exception) for exception in match["except"])


def _route_problem(route: Route, written_route: Json) -> str:
    """Return the reason why a route's keys don't make sense together, or an empty string."""
    match = route["match"]
    if route["operation"] in BUILT_IN_ROUTES.values():
        if match:
            return "a built-in route takes no match; give yours another operation"
    elif not match or not _selects_calls(match):
        suggestion = did_you_mean(route["operation"], BUILT_IN_ROUTES.values())
        return f"a new operation needs a match with tools, programs, paths, writes or hosts{suggestion}"
    if match and {} in as_list(written_route["match"].get("except")):
        return "an empty entry of match.except would exempt every call"
    if not match and (route["mode"] in FIRM_MODES or route["after"]):
        return '"after", and the modes "never" and "ask", are only for a rule with a match'
    has_purpose = route["message"] or route["after"] or route["mode"] in (*FIRM_MODES, "off")
    if not route["preferences"] and not (match and has_purpose):
        return 'it needs preferences, or a match and a message; to turn a route off, set its mode to "off"'
    for framework, exception in route["frameworkExceptions"].items():
        if isinstance(exception, dict) and not exception["language"]:
            return f"frameworkExceptions.{framework} needs a language"
    return ""


def _selects_calls(match: Match) -> bool:
    """Return whether a match has a key that picks calls out. Its other keys only narrow that choice."""
    return any([match["tools"], match["programs"], match["paths"], match["writes"], match["hosts"]])
