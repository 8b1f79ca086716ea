"""What a layer turns off: single routes of the layers below it, and whole packs. `layers` applies this."""

from dataclasses import dataclass, field

from router.config.packs import shipped_packs
from router.front.codec import Json
from router.front.config import FIRM_MODES

LOCAL_ENDING = ".local.json"


@dataclass
class Switches:
    """Gathers, layer by layer, what has been turned off."""

    packs_off: list[str] = field(default_factory=list)
    off_for_user: list[str] = field(default_factory=list)  # The routes that a local file has turned off.

    def turn_off(self, packs: list[str], layer: Json, below: Json, path: str) -> None:
        """Make a layer turn the routes of these packs off, and note all that it turns off in those `below`
        it.
        """
        self.packs_off += packs
        routes_below = below.get("routes", {})
        for name in _routes_of(packs):
            layer.setdefault("routes", {}).setdefault(name, {"operation": name})["mode"] = "off"

        is_local = path.endswith(LOCAL_ENDING)
        for name, route in list(layer.get("routes", {}).items()):
            if name in routes_below:
                if is_local and _is_off(route) and not _is_off(routes_below[name]):
                    self.off_for_user.append(name)
            elif _only_sets_mode(route) and (is_local or name in _routes_of(list(shipped_packs()))):
                # A teammate has removed the rule, or its pack is off here. That must not break this file.
                del layer["routes"][name]


def turns_off(written: Json) -> bool:
    """Return whether a written route only overrides another layer's, and sets its mode to "off"."""
    return "match" not in written and _is_off(written)


def _only_sets_mode(written: Json) -> bool:
    return turns_off(written) or set(written) == {"operation", "mode"}


def has_firm_rules(pack: str) -> bool:
    return any(route["mode"] in FIRM_MODES for route in shipped_packs()[pack].routes)


def _is_off(written: Json) -> bool:
    return str(written.get("mode")).strip().lower() == "off"


def _routes_of(packs: list[str]) -> list[str]:
    return [route["operation"] for name in packs for route in shipped_packs()[name].routes]
