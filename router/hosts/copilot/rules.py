"""Read the rules by which Copilot refuses a call, or asks first."""

from __future__ import annotations

from router.hosts.common.protections import Rule, unknown_rule, words_before_wildcard
from router.model.tools import BASH, EDIT, READ, WEB_FETCH, as_in_tool_names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from router.hosts.common.protections import Protections

# A flag writes a kind in lower case, and the managed settings with a capital.
_SHELL_KINDS = ("shell", "bash", "powershell")
_FILE_KINDS = {"write": EDIT, "edit": EDIT, "read": READ}
_ADDRESS_KINDS = ("url", "domain")
_SIGNS_OF_AN_ADDRESS = ("curl", "wget", "http", "https")


def add_rule(found: Protections, source: str, text: str, servers: Collection[str]) -> None:
    """A rule on some files, addresses or tools of a server counts for all of them."""
    name, _, argument = text.strip().removesuffix(")").partition("(")
    kind = name.lower()
    if name in servers:
        found.rules.append(Rule(source, f"mcp__{as_in_tool_names(name)}__*"))
    if kind in _SHELL_KINDS:
        found.rules.append(Rule(source, BASH, words_before_wildcard(argument)))
    elif kind in _FILE_KINDS:
        found.rules.append(Rule(source, _FILE_KINDS[kind]))
    elif kind in _ADDRESS_KINDS:
        limit_addresses(found, source)
    elif kind != "memory" and name not in servers:
        found.rules.append(unknown_rule(source, name))


def limit_addresses(found: Protections, source: str) -> None:
    """Copilot checks the addresses in a command and in its own fetches, but not those of an MCP tool."""
    found.rules += [Rule(source, BASH, [_SIGNS_OF_AN_ADDRESS]), Rule(source, WEB_FETCH)]
    found.confinements[BASH] = f"the limit on addresses in {source}"
