"""psql's syntax: one query that only reads, on the very database that the tool's server is set up with."""

from __future__ import annotations

from router.model.tools import split_tool
from router.policy.translate import Untranslatable, literal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.classify.command_line import CommandLine
    from router.policy.job import Job
    from router.policy.translate import Parts

_SCHEMES = ("postgres://", "postgresql://")
# A part of the address -> psql's flags and its variable for it.
_PARTS = {
    "host": (("-h", "--host"), "PGHOST"),
    "port": (("-p", "--port"), "PGPORT"),
    "user": (("-U", "--username"), "PGUSER"),
    "database": (("-d", "--dbname"), "PGDATABASE"),
}
_OTHER_SETTINGS = ("PGSERVICE", "PGHOSTADDR", "PGOPTIONS")
_WRITING = {"insert", "update", "delete", "merge", "into", "for", "nextval", "setval", "analyze"}
_ELSEWHERE = "it may reach another database than the server's"


def read(parts: Parts, line: CommandLine, job: Job, tool: str) -> None:
    facts = job.facts
    address = {name: "".join(map(literal, parts.values(*flags)[-1:])) for name, (flags, _) in _PARTS.items()}
    if len(parts.operands) > (not address["database"]) or any(map(facts.environment, _OTHER_SETTINGS)):
        raise Untranslatable(_ELSEWHERE)
    database = address["database"] = address["database"] or "".join(map(literal, parts.operands))
    if database.startswith(_SCHEMES):
        address |= {name: value for name, value in _parsed(database).items() if value or name == "database"}
    address = {name: value or facts.environment(_PARTS[name][1]) for name, value in address.items()}
    servers = [
        _parsed(text) for text in facts.server_settings(split_tool(tool)[0]) if text.startswith(_SCHEMES)
    ]
    if len(servers) != 1 or not address["database"] or _plain(address) != _plain(servers[0]):
        raise Untranslatable(_ELSEWHERE)
    if address["user"] and address["user"] != servers[0]["user"]:
        raise Untranslatable("it signs in as another user than the server does")
    for query in parts.values("-c", "--command"):
        text = literal(query).strip().removesuffix(";").lower()
        words = "".join(letter if letter.isalnum() or letter == "_" else " " for letter in text).split()
        if not text.startswith(("select", "with", "show", "explain")) or ";" in text or _WRITING & set(words):
            raise Untranslatable("it is not one query that only reads")
    connecting = [flag for flags, _ in _PARTS.values() for flag in flags]
    parts.flags, parts.operands = [flag for flag in parts.flags if flag[0] not in connecting], []


def _parsed(url: str) -> dict[str, str]:
    authority, _, database = url.partition("://")[2].partition("/")
    login, _, place = authority.rpartition("@")
    host, _, port = place.partition(":")
    if any(mark in place + database for mark in "?,[%"):
        raise Untranslatable(_ELSEWHERE)
    return {"host": host, "port": port, "user": login.partition(":")[0], "database": database}


def _plain(address: dict[str, str]) -> tuple[str, str, str]:
    host = address["host"].lower()
    return "localhost" if host in ("", "127.0.0.1") else host, address["port"] or "5432", address["database"]
