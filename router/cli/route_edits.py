"""Edits of the routes in a config file's text. They keep the file's comments and its layout."""

from __future__ import annotations

from collections.abc import Collection

from router.config.switches import turns_off
from router.config.textfile import TextFile
from router.front.codec import Json, as_object
from router.install.json_edit import items_of, with_item, with_items, without_items


def name_of(written: object) -> str:
    return str(as_object(written).get("operation")).strip().lower()


def with_route(file: TextFile, route: Json, ahead_of: Collection[str] = ()) -> str:
    """Add a route to the end of the list, or else before the first of the routes that are named."""
    names = list(map(name_of, items_of(file.text, "routes")))
    places = [names.index(name) for name in ahead_of if name in names]
    return with_item(file.text, "routes", route, file.line_end, min(places, default=None))


def without_routes(file: TextFile, names: Collection[str]) -> str:
    return without_items(file.text, "routes", lambda route: name_of(route) in names)


def with_mode(file: TextFile, name: str, mode: str) -> str:
    """Give a route a mode, even a route of a lower layer. Whatever else this file says of the route stays."""
    routes = list(map(as_object, items_of(file.text, "routes")))
    if name not in map(name_of, routes):
        return with_route(file, {"operation": name, "mode": mode})
    for route in routes:
        if name_of(route) == name:
            route["mode"] = mode
    return with_items(file.text, "routes", routes)


def with_routes_on(file: TextFile, names: Collection[str]) -> str:
    """Turn on again those of these routes that this file has turned off."""
    routes = []
    for route in map(as_object, items_of(file.text, "routes")):
        if name_of(route) in names and turns_off(route):
            del route["mode"]
            if list(route) == ["operation"]:
                continue
        routes.append(route)
    return with_items(file.text, "routes", routes)
