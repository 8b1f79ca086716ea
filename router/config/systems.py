"""The schema of a cloud system."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field, JsonValue, StringConstraints

from router.config.fields import Keyword, Model, Name, ToolName

ValueName = Annotated[str, StringConstraints(pattern=r"^\w+(:(text|name|number|boolean|list|file))?$")]
Switch = dict[Name, str | bool | int]
RequestPart = Literal["method", "url", "header", "field", "typed-field", "data", "raw-data", "data-file"]


class Form(Model):
    """All that one command or request may hold if it is to go to a tool. A value is NAME or NAME:KIND."""

    operands: list[ValueName] = Field(default=[], description="The value that each operand gives.")
    flags: dict[Name, ValueName | Switch | None] = Field(
        default={}, description='"-t --title" -> the value that it takes, or the values that a switch sets.'
    )
    fields: dict[Name, ValueName | None] = Field(default={}, description="A request's field -> its value.")
    choices: dict[Name, dict[Name, str]] = Field(
        default={}, description="Value -> each text that it may be -> the tool's word for that."
    )
    implies: Switch = Field(default={}, description="Values that hold unless the command gives others.")
    needs: list[Name] = Field(default=[], description='Values that must be given; "a|b" is either.')


class Repository(Model):
    """How a forge's CLI finds the repository that a command doesn't name."""

    host: Keyword = Field(description="The one host that the server's tools reach.")
    host_variable: Name
    repository_variable: Name
    default_key: Keyword = Field(description="The git setting that marks the remote to use.")
    base_key: Keyword = Field(description="The git setting that holds a branch's base.")


class Carry(Model):
    listed_only: bool = Field(default=False, description="Never find a tool for a command by its name alone.")
    variables: list[Name] = Field(default=[], description="Those that a command may set; * is a wildcard.")
    headers: list[Keyword] = Field(default=[], description='Those that a request may send, as "name: value".')
    clients: dict[Name, dict[Name, RequestPart | Switch | None] | None] = Field(
        default={},
        description="HTTP client -> flag -> the part of the request that it gives, or {} for none.",
    )
    repository: Repository | None = None


class Operation(Model):
    http: list[Annotated[str, StringConstraints(pattern=r"^[A-Za-z]+ /\S*$")]] = Field(
        default=[], description='Requests that do it, as in "PUT /api/v1/workflows/{id}"; * is one segment.'
    )
    cli: list[Name] = Field(default=[], description='Verbs of the system\'s CLI, as in "pr merge".')
    except_flags: list[Name] = Field(
        default=[], description="Flags of the CLI that those tools can't honour."
    )
    tools: list[ToolName] = Field(default=[], description="The server's tools that do it, best first.")
    forms: dict[Name, Form | None] = Field(
        default={}, description='"pr create|pr new" or "PUT /pages/{id:number}" -> what of it carries over.'
    )
    inputs: dict[ToolName, dict[Name, JsonValue] | None] = Field(
        default={}, description="Tool -> its input, with $NAME for a required value and $NAME? for another."
    )
    beside: dict[ToolName, ToolName | None] = Field(
        default={}, description="Tool -> another that its server must list for that input to hold."
    )


class StoredObject(Model):
    id_argument: Name = Field(
        default="id", description="The argument of the server's tools that holds its id."
    )
    page: str = Field(default="", description="Where a person edits it: a URL or a path, with {id}.")
    whole_with: dict[Name, list[str | bool | int] | None] = Field(
        default={}, description="A read tool's argument -> the values with which its reply is still whole."
    )
    left_out: dict[ToolName, Name | None] = Field(
        default={}, description="A read tool that never gives a whole copy -> what it leaves out."
    )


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
    triggers: list[Name] = Field(
        default=[], description="Path segments that mark a request as a trigger, not a call of its API."
    )
    carry: Carry = Field(default=Carry(), description="What the operations' forms share.")
    operations: dict[Annotated[str, StringConstraints(pattern=r"^[a-z]+-[a-z0-9-]+$")], Operation | None] = (
        Field(default={}, description="VERB-OBJECT -> how it is recognised and which tool does it.")
    )
    stored: dict[Name, StoredObject | None] = Field(
        default={}, description="Objects to download before a change."
    )
