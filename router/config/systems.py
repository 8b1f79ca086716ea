"""The schema of a cloud system."""

from __future__ import annotations

from typing import Annotated

from pydantic import Field, StringConstraints

from router.config.fields import Keyword, Model, Name, ToolName


class Operation(Model):
    http: list[Annotated[str, StringConstraints(pattern=r"^[A-Za-z]+ /\S*$")]] = Field(
        default=[], description='Requests that do it, as in "PUT /api/v1/workflows/{id}"; * is one segment.'
    )
    cli: list[Name] = Field(default=[], description='Verbs of the system\'s CLI, as in "pr merge".')
    except_flags: list[Name] = Field(
        default=[], description="Flags of the CLI that those tools can't honour."
    )
    tools: list[ToolName] = Field(default=[], description="The server's tools that do it, best first.")


class StoredObject(Model):
    id_argument: Name = Field(
        default="id", description="The argument of the server's tools that holds its id."
    )
    page: str = Field(default="", description="Where a person edits it: a URL or a path, with {id}.")


class System(Model):
    title: str = ""
    server: Name | None = Field(default=None, description="Its MCP server; the default is the system's name.")
    hosts: list[Keyword] = Field(
        default=[], description="Its API's hosts, with a port if needed; * is a wildcard."
    )
    url_settings: list[Name] = Field(
        default=[], description="Variables in the server's settings that hold its URL."
    )
    headers: list[Keyword] = Field(default=[], description="Request headers that only this system takes.")
    cli: Name | None = Field(default=None, description="Its own command-line program.")
    operations: dict[Annotated[str, StringConstraints(pattern=r"^[a-z]+-[a-z0-9-]+$")], Operation | None] = (
        Field(default={}, description="VERB-OBJECT -> how it is recognised and which tool does it.")
    )
    stored: dict[Name, StoredObject | None] = Field(
        default={}, description="Objects to download before a change."
    )
