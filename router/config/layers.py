"""Read, merge and validate the config's layers. Too slow for every call: see `cache`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from router.base.codec import Json, as_object, as_texts
from router.base.errors import UserError
from router.base.words import did_you_mean
from router.config import schema
from router.config.compiled import BUILT_IN_ROUTES, Config
from router.config.compiler import compile_config
from router.config.files import default_files, project_files
from router.config.packs import check_pack, pack_layer
from router.config.routes import FrameworkException, Route
from router.config.textfile import parse_object, read_text
from router.config.trust import drop_overruled
from router.model.folders import Folders

_SWITCHED = ("briefing", "promptRouting", "registry", "distill")
_MOST_MEGABYTES = 1  # a hook must be able to read it well within its deadline
_MOST_ROUTES = 500  # in all layers together
_MOST_IN_A_MATCH, _MOST_IN_ALL_MATCHES = 500, 2000  # names, globs and tests
_HINT = "correct that key; docs/config.md and tool-router.schema.json list them all"


def read_config(
    folders: Folders,
    extra: Path | None = None,
    packs: Sequence[str] = (),
    drafts: Mapping[str, str] | None = None,
) -> Config:
    """The config in force. `extra` goes on top, as a project's layer would, and `packs` are on too."""
    paths = [folders.user_config, *project_files(folders), str(extra or "")]
    return read_layers([path for path in paths if path], folders.user_config, packs, drafts)


def read_committed_config(folders: Folders) -> Config:
    """The layers that every teammate has, from which committed files are made."""
    return read_layers(project_files(folders, with_local=False))


def read_user_config(folders: Folders) -> Config:
    return read_layers([folders.user_config] if folders.user_config else [], trusted=folders.user_config)


def read_layers(
    paths: Sequence[str],
    trusted: str = "",
    packs: Sequence[str] = (),
    drafts: Mapping[str, str] | None = None,
) -> Config:
    """The default and the packs, with `paths` on top. Only the `trusted` one may set `safeguards`.

    `drafts` has texts to take in place of some of those files.
    """
    layers = [(path, read_layer(Path(path), (drafts or {}).get(path))) for path in paths]
    names = list(
        dict.fromkeys([*(name for path, layer in layers for name in _taken_packs(layer, path)), *packs])
    )
    merged: Json = {"packs": names}
    for layer in (*(read_layer(Path(path)) for path in default_files()), *map(pack_layer, names)):
        merged = _merge(merged, layer)
    base, model, own_layers = merged, None, []
    for path, layer in layers:
        if path != trusted:
            drop_overruled(layer)
        if layer:
            merged = _merge(merged, _without_outdated_examples(layer))
            model = _validate(merged, path)
            base = merged if path == trusted else base
            own_layers.append(layer)
    return _compiled(merged, model, own_layers, None if base is merged else _compiled(base, None, [], None))


def _taken_packs(layer: Json, path: str) -> list[str]:
    names = layer.pop("packs", None) or []
    if names != as_texts(names):
        raise UserError(f"{path}: packs: must be a list of names", _HINT)
    return [check_pack(name, f"{path}: packs: ") for name in names]


def _without_outdated_examples(layer: Json) -> Json:
    """The examples of a rule don't hold once a later layer has changed what it does."""
    for route in layer.get("routes", {}).values():
        if "match" in route or "preferences" in route:
            route.setdefault("examples", [])
    return layer


def _compiled(
    merged: Json, model: schema.Config | None, own_layers: list[Json], trusted: Config | None
) -> Config:
    data = (model or _validate(merged, default_files()[0])).model_dump(by_alias=True)
    # A verb table takes from the one that it is the `sameAs` whatever it doesn't itself write.
    return compile_config(data | {"programs": merged.get("programs", {})}, own_layers, trusted)


def read_layer(path: Path, draft: str | None = None) -> Json:
    """One file, with its short forms written out and its routes keyed by operation, ready to merge."""
    text = read_text(path, most_megabytes=_MOST_MEGABYTES).text if draft is None else draft
    layer = parse_object(text, path, comments=True)
    if isinstance(version := layer.get("version"), int) and version > 1:
        raise UserError(f"{path}: version {version} is newer than this release reads", "upgrade tool-router")
    for key in _SWITCHED:
        if isinstance(layer.get(key), bool):
            layer[key] = {"enabled": layer[key]}
    for tool in map(as_object, as_object(layer.get("tools")).values()):
        if "rung" in tool and "group" in tool:
            raise UserError(
                f'{path}: tools: "rung" is another name for "group", and both are given', "keep one of them"
            )
        if "rung" in tool:
            tool.setdefault("group", tool.pop("rung"))
    if "routes" in layer:
        layer["routes"] = _routes_by_operation(layer["routes"], path)
    return layer


def _routes_by_operation(routes: object, path: Path) -> Json:
    if not isinstance(routes, list):
        raise UserError(f"{path}: routes: must be a list", _HINT)
    keyed: Json = {}
    for index, route in enumerate(routes):
        if not isinstance(route, dict) or not isinstance(route.get("operation"), str):
            raise UserError(f'{path}: routes[{index}]: must be an object with an "operation"', _HINT)
        operation = route["operation"].strip().lower()
        if operation in keyed:
            raise UserError(f'{path}: routes[{index}]: "{operation}" is given twice', "keep one of them")
        if isinstance(exceptions := route.get("frameworkExceptions"), dict):
            route["frameworkExceptions"] = {
                name: {"language": value} if isinstance(value, str) else value
                for name, value in exceptions.items()
            }
        keyed[operation] = route
    return keyed


def _merge(base: Json, layer: Json) -> Json:
    merged = dict(base)
    for key, value in layer.items():
        if value is None:
            merged.pop(key, None)
        elif isinstance(value, dict):
            merged[key] = _merge(base[key] if isinstance(base.get(key), dict) else {}, value)
        else:
            merged[key] = value
    return merged


def _validate(merged: Json, path: str) -> schema.Config:
    """Every earlier layer has passed, so whatever is wrong is the fault of `path`."""
    data = merged | {"routes": list(merged.get("routes", {}).values())}
    if len(data["routes"]) > _MOST_ROUTES:
        name = list(merged["routes"])[_MOST_ROUTES]
        raise UserError(
            f"{path}: routes[{name}]: a config and its packs may have at most {_MOST_ROUTES} routes",
            "join rules that differ only in what they match",
        )
    try:
        model = schema.Config.model_validate(data)
    except ValidationError as error:
        raise UserError(f"{path}: {_describe(error.errors()[0], data)}", _HINT) from None
    entries = 0
    for route in model.routes:
        size = route.match.size() if route.match else 0
        entries += size
        if size > _MOST_IN_A_MATCH or entries > _MOST_IN_ALL_MATCHES:
            raise UserError(
                f"{path}: routes[{route.operation}]: a match may list at most {_MOST_IN_A_MATCH} names, "
                f"globs and tests, and all matches together {_MOST_IN_ALL_MATCHES:,}",
                "use wildcards",
            )
        if problem := _route_problem(route):
            raise UserError(f"{path}: routes[{route.operation}]: {problem}", _HINT)
    return model


def _route_problem(route: Route) -> str:
    match, is_built_in = route.match, route.operation in BUILT_IN_ROUTES.values()
    if is_built_in and match:
        return "a built-in route takes no match; give yours another operation"
    if not is_built_in and not (
        match and (match.tools or match.programs or match.paths or match.hosts or match.writes)
    ):
        close = did_you_mean(route.operation, BUILT_IN_ROUTES.values())
        return f"a new operation needs a match with tools, programs, paths, writes or hosts{close}"
    if match and not all(each.model_fields_set for each in match.except_):
        return "an empty entry of match.except would exempt every call"
    if not route.preferences and not (match and route.message):
        return 'it needs preferences, or a match and a message; to turn a route off, set its mode to "off"'
    for name, exception in route.framework_exceptions.items():
        if isinstance(exception, FrameworkException) and not exception.language:
            return f"frameworkExceptions.{name} needs a language"
    return ""


def _describe(error: ErrorDetails, data: Json) -> str:
    """`key.path: cause`, without the names of types that pydantic puts in the path of a union."""
    types = {*schema.json_schema()["$defs"], "[key]", "condition", "value"}
    keys = [part for part in error["loc"] if part not in types]
    where = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).lstrip(".")
    if keys[0] == "routes" and len(keys) > 1:
        where = where.replace(f"[{keys[1]}]", f"[{data['routes'][keys[1]]['operation']}]", 1)
    if error["type"] == "extra_forbidden":
        return f"{where}: unknown key{did_you_mean(str(keys[-1]), _keys_at(keys[:-1]))}"
    cause = "must be an object" if error["type"] in ("model_type", "dict_type") else error["msg"]
    if error["type"] == "literal_error":
        choices = error["ctx"]["expected"].split("'")[1::2]
        cause += f", not {error['input']!r}{did_you_mean(str(error['input']), choices)}"
    return f"{where}: {cause.replace('Input should', 'must').removeprefix('Value error, ')}"


def _keys_at(keys: Sequence[int | str]) -> list[str]:
    model: type[BaseModel] = schema.Config
    for key in keys:
        field = next((field for field in model.model_fields.values() if field.alias == key), None)
        model = (field and _model_in(field.annotation)) or model
    return [field.alias or name for name, field in model.model_fields.items()]


def _model_in(annotation: object) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)
