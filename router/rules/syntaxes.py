"""Readers for what a table of flags can't express, such as sed's script or psql's address.

A translation names one in its `syntax`. The reader rewrites the command's `Parts` before they are mapped.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from router.front.calls import split_tool
from router.front.classify.command_line import CommandLine
from router.front.shell.command import Word
from router.rules.translator import JobView, Parts, Untranslatable, literal

if TYPE_CHECKING:
    from router.model.config import Translation
    from router.rules.searches import Search

_LINE_RANGE = re.compile(r"([0-9]{1,8})(?:,([0-9]{1,8}))?p")

_SCHEMES = ("postgres://", "postgresql://")
# For each part of a database's address, the flags and the variable by which psql is given it.
_ADDRESS_FLAGS = {
    "host": ("-h", "--host"),
    "port": ("-p", "--port"),
    "user": ("-U", "--username"),
    "database": ("-d", "--dbname"),
}
_ADDRESS_VARIABLES = {"host": "PGHOST", "port": "PGPORT", "user": "PGUSER", "database": "PGDATABASE"}
_OTHER_VARIABLES = ("PGSERVICE", "PGHOSTADDR", "PGOPTIONS")
_READING_STATEMENTS = ("select", "with", "show", "explain")
_WRITING_WORDS = {"insert", "update", "delete", "merge", "into", "for", "nextval", "setval", "analyze"}
_OTHER_DATABASE = "it may reach another database than the server's"


def parts_of(line: CommandLine, translation: Translation, tool: str, job: JobView) -> Parts:
    """Return the command's flags and operands, as they are to be mapped for `tool`. Raises Refusal."""
    parts = Parts(line.flags, line.operands)
    if translation["syntax"] == "lines":
        _read_line_range(parts)
    elif translation["syntax"] == "psql":
        _read_psql(parts, tool, job)
    elif search := search_in(line, translation, job):
        search.rewrite(parts, tool)
    return parts


def search_in(line: CommandLine, translation: Translation, job: JobView) -> Search | None:
    """Return the command as a search, if the translation's syntax is that of grep or find."""
    if translation["syntax"] not in ("grep", "find"):
        return None
    from router.rules.searches import Search  # Most of this package, which no other command should wait for.

    return Search(line, translation, job)


def _read_line_range(parts: Parts) -> None:
    """Replace the script of `sed -n 'FIRST,LASTp'` with the marks `:first` and `:count`."""
    if parts.operands and (script := _LINE_RANGE.fullmatch(literal(parts.operands.pop(0)))):
        first, last = int(script[1]), int(script[2] or script[1])
        if 0 < first <= last:
            parts.add(":first", Word(first))
            parts.add(":count", Word(last - first + 1))
            return
    raise Untranslatable("it doesn't print one range of lines")


def _read_psql(parts: Parts, tool: str, job: JobView) -> None:
    """Check that psql only reads, and from the database of the tool's server. Then drop its address."""
    address = _psql_address(parts, job)
    settings = job.facts.server_settings(split_tool(tool)[0])
    servers = [_parsed_address(text) for text in settings if text.startswith(_SCHEMES)]
    if len(servers) != 1 or not address["database"] or _database_at(address) != _database_at(servers[0]):
        raise Untranslatable(_OTHER_DATABASE)
    if address["user"] and address["user"] != servers[0]["user"]:
        raise Untranslatable("it signs in as another user than the server does")
    if not all(_only_reads(literal(query)) for query in parts.values("-c", "--command")):
        raise Untranslatable("it is not one query that only reads")
    connecting = [flag for flags in _ADDRESS_FLAGS.values() for flag in flags]
    parts.flags = [(name, value) for name, value in parts.flags if name not in connecting]
    parts.operands = []


def _psql_address(parts: Parts, job: JobView) -> dict[str, str]:
    """Return the address that psql would connect to, from its flags, its operand and the environment."""
    address = dict.fromkeys(_ADDRESS_FLAGS, "")
    for part, flags in _ADDRESS_FLAGS.items():
        if values := parts.values(*flags):
            address[part] = literal(values[-1])
    # A further operand would be the user's name.
    has_other_operand = len(parts.operands) > 1 or bool(parts.operands and address["database"])
    if has_other_operand or any(job.facts.environment(name) for name in _OTHER_VARIABLES):
        raise Untranslatable(_OTHER_DATABASE)
    if parts.operands:
        address["database"] = literal(parts.operands[0])
    if address["database"].startswith(_SCHEMES):
        url = address["database"]
        address["database"] = ""
        address |= {part: value for part, value in _parsed_address(url).items() if value}
    return {part: value or job.facts.environment(_ADDRESS_VARIABLES[part]) for part, value in address.items()}


def _parsed_address(url: str) -> dict[str, str]:
    """Split a connection URL. One with parameters, several hosts, an IPv6 host or escapes is refused."""
    authority, _, database = url.partition("://")[2].partition("/")
    login, _, place = authority.rpartition("@")
    host, _, port = place.partition(":")
    if any(mark in place + database for mark in "?,[%"):
        raise Untranslatable(_OTHER_DATABASE)
    return {"host": host, "port": port, "user": login.partition(":")[0], "database": database}


def _database_at(address: dict[str, str]) -> tuple[str, str, str]:
    """Return the host, port and database, spelled so that two addresses can be compared."""
    host = address["host"].lower()
    if host in ("", "127.0.0.1"):
        host = "localhost"
    return host, address["port"] or "5432", address["database"]


def _only_reads(query: str) -> bool:
    text = query.strip().removesuffix(";").lower()
    is_one_statement = text.startswith(_READING_STATEMENTS) and ";" not in text
    return is_one_statement and _WRITING_WORDS.isdisjoint(re.findall(r"\w+", text))
