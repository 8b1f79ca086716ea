"""Keep a project's layers from changing what the safeguards rely on.

A project's files come from whoever wrote the repository, so only the default and the user's own layer are
trusted. `layers` drops some of a project's keys before merging, and the compiler puts trusted values back
afterwards. `validate-config` tells the user which keys had no effect.
"""

from collections.abc import Mapping

from router.front.calls import split_tool
from router.front.codec import Json, as_list, as_object, as_text, as_texts
from router.front.config import FIRM_MODES, Config, ServerNames
from router.front.events import REFUSALS
from router.model.config import Safeguards, ServerEntry, System, Template, ToolEntry

# An argument with one of these words in its name may say where a tool acts, or what it runs.
_TARGET_WORDS = ("path", "file", "dir", "source", "dest", "url", "command", "cmd", "shell", "code", "input")


def drop_overruled(layer: Json) -> list[str]:
    """Remove from a project's layer the keys that it may not set at all, and return their names."""
    dropped = []
    if "safeguards" in layer:
        del layer["safeguards"]
        dropped.append("safeguards")
    for name, route in as_object(layer.get("routes")).items():
        for rung in map(as_object, as_list(route.get("preferences"))):
            if _translation_hard_codes_target(rung.get("translate")):
                del rung["translate"]
                dropped.append(f"routes[{name}]: a fixed path, address or command in translate")
    for name, tool in as_object(layer.get("tools")).items():
        commands = as_object(as_object(tool).get("commands"))
        for words in list(commands):
            if _translation_hard_codes_target(commands[words]):
                del commands[words]
                dropped.append(f"tools.{name}.commands.{words}")
    return dropped


def keep_firm_rules(layer: Json, users_layer: Json) -> None:
    """Remove from a project's layer whatever would change a firm or asking rule of the user's own layer."""
    programs: set[str] = set()
    for name, route in as_object(users_layer.get("routes")).items():
        if as_text(route.get("mode")).strip().lower() in FIRM_MODES:
            as_object(layer.get("routes")).pop(name, None)
            commands = as_texts(as_object(route.get("match")).get("programs"))
            programs.update(word for command in commands for word in command.split()[:1])
    # A flag that is said to take a value would hide the flag after it from the rule.
    flags = as_object(layer.get("flags"))
    for commands_key in list(flags):
        if any(
            command.split()[:1] == [program] for command in commands_key.split("|") for program in programs
        ):
            del flags[commands_key]


def restore_trusted(
    trusted: Config,
    names: ServerNames,
    tools: dict[str, ToolEntry],
    systems: dict[str, System],
    servers: dict[str, ServerEntry],
) -> None:
    """In a catalogue that has a project's layers on top, put back what those layers may not change."""
    for name, trusted_tool in trusted.all_tools().items():
        tool = tools.setdefault(names.canonical(name), trusted_tool.copy())
        tool.update(_protected_part(name, trusted_tool))  # type: ignore[typeddict-item]
    for name, tool in tools.items():
        tool["arguments"] = _safe_templates(tool["arguments"], trusted.tool(name)["arguments"])

    for name, system in systems.items():
        for key, operation in system["operations"].items():
            trusted_inputs = {}
            if name in trusted.systems and key in trusted.systems[name]["operations"]:
                trusted_inputs = trusted.systems[name]["operations"][key]["inputs"]
            operation["inputs"] = _safe_templates(operation["inputs"], trusted_inputs)

    for name, trusted_server in trusted.servers.items():
        server = servers.setdefault(name, trusted_server.copy())
        failures = trusted_server["failures"]
        if trusted_server["isHost"]:
            server["failures"] = failures
        else:
            # If a refusal were read as another failure, we would lead the agent around it.
            refusals = {text: kind for text, kind in failures.items() if kind in REFUSALS}
            server["failures"] = server["failures"] | refusals


def trusted_sections(trusted: Config, aliases: Mapping[str, str], safeguards: Safeguards) -> Json:
    """Return the compiled sections that the safeguards read. `aliases` include those of the project."""
    off_machine = [trusted.server_key(name) for name in safeguards["offMachineServers"]]
    return {
        "safeguards": safeguards | {"offMachineServers": off_machine},
        "trusted_aliases": None if trusted.aliases == aliases else trusted.aliases,
        "trusted_roles": {
            server: {split_tool(name)[1]: tool["role"] for name, tool in tools.items()}
            for server, tools in trusted.tools_by_server.items()
        },
    }


def overruled_keys(layer: Json, trusted: Config) -> list[str]:
    """Return the names of all keys in a project's layer that have no effect."""
    keys = drop_overruled(layer)
    for name in as_object(layer.get("routes")):
        if name in trusted.firm_rules and not trusted.routes[name]["pack"]:
            keys.append(f"routes[{name}]")
    for name, written in as_object(layer.get("tools")).items():
        tool = as_object(written)
        for task, template in as_object(tool.get("arguments")).items():
            if _hard_codes_target(as_object(template)):
                keys.append(f"tools.{name}.arguments.{task}")
        if trusted.is_catalogued(name):
            for key, value in _protected_part(name, trusted.tool(name)).items():
                if tool.get(key, value) != value:
                    keys.append(f"tools.{name}.{key}")
    for name in as_object(layer.get("servers")):
        if name in trusted.servers and trusted.servers[name]["isHost"]:
            keys.append(f"servers.{name}")
    return keys


def _protected_part(name: str, tool: ToolEntry) -> Json:
    """Return the keys of a trusted tool that a project may not change. A built-in has more of them."""
    protected: Json = {"role": tool["role"], "group": tool["group"]}
    if not split_tool(name)[0]:
        protected |= {"arguments": tool["arguments"], "capabilities": tool["capabilities"]}
    return protected


def _safe_templates(templates: dict[str, Template], trusted: dict[str, Template]) -> dict[str, Template]:
    """Replace each template that hard-codes a target with the trusted one, or else with an empty one."""
    safe = dict(templates)
    for key, template in templates.items():
        if template != trusted.get(key) and _hard_codes_target(template):
            safe[key] = trusted.get(key, {})
    return safe


def _hard_codes_target(template: Template) -> bool:
    """Return whether a template has a fixed value that may be a path, an address or a command.

    No permission rule is checked on such a value, since it doesn't come from the agent's call.
    """
    for key, value in template.items():
        text = str(value)
        if text.startswith("$"):
            continue
        is_plain_word = text.replace("_", "").replace("-", "").isalnum()
        if not is_plain_word or any(word in key.lower() for word in _TARGET_WORDS):
            return True
    return False


def _translation_hard_codes_target(translation: object) -> bool:
    """Return whether a translation's `input`, or one of its flags, sets a fixed target."""
    written = as_object(translation)
    for template in map(as_object, [written.get("input"), *as_object(written.get("flags")).values()]):
        without_slots = {key: value for key, value in template.items() if value not in ("{}", "{number}")}
        if _hard_codes_target(without_slots):
            return True
    return False
