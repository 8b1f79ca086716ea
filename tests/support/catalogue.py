"""A much larger catalogue."""


def more_servers(count):
    """Each has aliases, error texts, an editor and nine other tools. Every third has a system."""
    servers, tools, systems = {}, {}, {}
    for n in range(count):
        name = f"vendor-{n}"
        servers[name] = {
            "aliases": [f"vendor{n}", f"acme{n}-*"],
            "failures": {f"Vendor {n} is down": "transport", f"Vendor {n} needs a key": "auth"},
        }
        tools[f"mcp__{name}__change_{n}"] = {
            "role": "editor",
            "group": f"{name}-files",
            "capabilities": ["edit-file"],
            "arguments": {"edit-file": {f"input_{n}": "$path", "old": "$old", "new": "$new"}},
        }
        for number in range(9):
            tools[f"mcp__{name}__get_{number}"] = {"capabilities": [f"task-{number}"], "sideEffects": "none"}
        if n % 3 == 0:
            operation = {"http": ["PUT /v1/things/{id}"], "tools": ["update_thing"]}
            systems[name] = {"hosts": [f"api.{name}.example"], "operations": {"update-thing": operation}}
    return {"servers": servers, "tools": tools, "systems": systems}
