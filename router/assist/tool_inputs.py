"""Read a tool's input schema, and make templates that fill all that it requires."""

from __future__ import annotations

from router.base.codec import Json, as_list, as_object, as_text, as_texts
from router.base.words import words_of
from router.model.config import Template, ToolEntry

# An input's name is compared without its case, its separators and its plural.
_NAMES = {
    "path": "path filepath filename file targetfile absolutepath relativepath relpath",
    "folder": "path directory dir folder root rootpath rootdir searchpath relativepath relpath",
    "content": "content text filetext filecontent",
    "old": "old oldstring oldtext oldstr needle search searchtext find findtext",
    "new": "new newstring newtext newstr repl replace replacetext replacement",
    "command": "command cmd",
    "url": "url",
    "pattern": "pattern regex regexp query searchstring searchpattern substringpattern glob mask filemask",
    "all": "replaceall allowmultipleoccurrence",
    "count": "expectedreplacement",
}
_TYPES = {"all": ("boolean",), "count": ("integer", "number")}


def inputs_of(schema: object) -> dict[str, Json]:
    return {name: as_object(spec) for name, spec in as_object(as_object(schema).get("properties")).items()}


def required_of(schema: object) -> set[str]:
    return set(as_texts(as_object(schema).get("required")))


def is_of_type(spec: Json, *wanted: str) -> bool:
    forms = [spec, *map(as_object, as_list(spec.get("anyOf")))]
    types = {name for form in forms for name in (as_text(form.get("type")), *as_texts(form.get("type")))}
    return not types.isdisjoint(wanted)


def input_for(slot: str, schema: object) -> str:
    """The one input that takes such a value; empty when none does, or several may."""
    names = [
        name
        for name, spec in inputs_of(schema).items()
        if "".join(words_of(name)) in _NAMES[slot].split()
        and is_of_type(spec, *_TYPES.get(slot, ("string",)))
        and "enum" not in spec
    ]
    return names[0] if len(names) == 1 else ""


def slots_of(schema: object, *slots: str) -> Template:
    """Those of the slots that the schema has an input for."""
    return {name: f"${slot}" for slot in slots if (name := input_for(slot, schema))}


def choices_of(schema: object, wanted: tuple[str, ...], rivals: tuple[str, ...]) -> Template | None:
    """A `wanted` value for each input that offers a rival; None when one offers only rivals."""
    fixed: Template = {}
    for name, spec in inputs_of(schema).items():
        offered = {value.lower(): value for value in as_texts(spec.get("enum"))}
        if choice := next((offered[value] for value in wanted if value in offered), ""):
            fixed[name] = choice
        elif not offered.keys().isdisjoint(rivals):
            return None
    return fixed


def fills(template: object, schema: object) -> bool:
    """Whether the template gives every required input, at every depth, and none that the schema lacks."""
    if isinstance(template, list):
        return all(fills(item, as_object(schema).get("items")) for item in template)
    if not isinstance(template, dict):
        return True
    inputs = inputs_of(schema)
    return required_of(schema) <= template.keys() <= inputs.keys() and all(
        fills(value, inputs[name]) for name, value in template.items()
    )


def suits(entry: ToolEntry, schema: object) -> bool:
    """Whether the calls that a catalogue entry makes are ones that this release of the tool takes."""
    calls: list[Template] = list(entry["arguments"].values())
    for translation in entry["commands"].values():
        operands = [spec.rstrip("?+").partition(":")[0] for spec in translation["operands"]]
        call: Template = dict.fromkeys([*operands, *translation["needs"], *translation["input"]])
        calls += [call, *(call | flag for flag in translation["flags"].values() if isinstance(flag, dict))]
    return all(fills(call, schema) for call in calls)
