"""The schema of a route."""

from __future__ import annotations

import math
import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, StringConstraints, model_validator

from router.config.fields import AnyCase, Keyword, Language, Mode, Model, Name, ToolName
from router.model import sets
from router.model.tools import BASH

_LONGEST_TEST = 1000
_MOST_REPEATS = 10_000


def _checked(test: str) -> str:
    if len(test) > _LONGEST_TEST:
        raise ValueError(f"a test may have at most {_LONGEST_TEST:,} characters")
    pattern = test[3:] if test.startswith("re:") else ""
    # Counted repeats are written out when a pattern is compiled, and those of nested groups multiply.
    of_groups = map(int, re.findall(r"\)\{(\d{1,9})", pattern))
    of_others = map(int, re.findall(r"[^)]\{(\d{1,9})", pattern))
    if math.prod(of_groups) * max(of_others, default=1) > _MOST_REPEATS:
        raise ValueError(f"its counted repeats come to more than {_MOST_REPEATS:,}")
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return test


Test = Annotated[str, AfterValidator(_checked)]
Tests = Annotated[
    list[Test],
    BeforeValidator(
        lambda value: [value] if isinstance(value, str) else value, json_schema_input_type=list[str] | str
    ),
]
OperandSpec = Annotated[
    str, StringConstraints(pattern=r"^[\w-]+(:(path|file|folder|relative|number|anywhere|symbol))?[?+]?$")
]


class Translation(Model):
    """How a command's words carry over. A flag that is not listed means no ready call."""

    flags: dict[Name, str | dict[Name, JsonValue] | None] = Field(
        default={},
        description='"-A --after-context" -> its replacement, or arguments that it sets; {} is its value.',
    )
    valued: list[Name] = Field(default=[], description="Other flags that take a value.")
    passes: list[Name] = Field(default=[], description="Flags with which the command is left alone.")
    takes_arguments: bool = Field(default=True, description="False for a replacement that takes none.")
    stops_at_operand: bool = Field(
        default=False, description="The words after the first operand are operands too."
    )
    passes_dashes: bool = Field(
        default=False, description="The replacement needs no -- before an operand that starts with a dash."
    )
    operands: list[OperandSpec] = Field(
        default=[], description="For a tool: the argument that each operand fills."
    )
    input: dict[Name, JsonValue] = Field(
        default={}, description="For a tool: fixed arguments, with $folder or $repository."
    )
    needs: list[Name] = Field(default=[], description="For a tool: arguments that a flag must give.")
    head: str = Field(
        default="", description="For a tool: the argument that limits its lines, as `| head` does."
    )
    syntax: sets.Syntax | None = Field(
        default=None, description="A built-in reader for a program's own language."
    )


class Lockfile(Model):
    """The job's files are lockfiles, and the rung's command regenerates them."""

    manifest: Name = Field(description="The file beside a lockfile from which it is made.")
    merges_conflicts: bool = Field(default=False, description="The command resolves conflict markers.")


class Conditions(Model):
    mcp_healthy: list[Name] = Field(default=[], description="At least one of these servers must be healthy.")
    runtime: Annotated[sets.Runtime | None, AnyCase] = Field(
        default=None, description="The rung runs inline code with this runtime."
    )
    paths: list[Name] = Field(default=[], description="Every file of the job must match one of these globs.")
    exclude_paths: list[Name] = Field(default=[], description="No file of the job may match these globs.")
    files: list[Name] = Field(
        default=[],
        description="One of these must lie in the call's folder or above it; {operand} is its first operand.",
    )
    lockfile: Lockfile | None = None


class Preference(Model):
    tool: ToolName = Field(default=BASH, description="A tool's name, mcp__SERVER__* or system-mcp.")
    priority: int | None = Field(
        default=None, description="Lower comes first. The default is the place in the list."
    )
    conditions: Conditions = Conditions()
    command: Name | None = Field(
        default=None, description="For a shell: the words that replace the matched ones, for which {} stands."
    )
    translate: Translation | None = None
    how: str = Field(
        default="", max_length=400, description="Added to a redirect that names this rung; {} is its command."
    )
    note: str = Field(default="", description="Shown in the generated section's table.")

    @model_validator(mode="after")
    def _names_something(self) -> Preference:
        if not self.command and "tool" not in self.model_fields_set:
            raise ValueError("it needs a tool or a command")
        return self


class Match(Model):
    """The calls that a route of your own covers. A call must fit every key that is given."""

    tools: list[ToolName] = Field(default=[], description="Tool names; * is a wildcard.")
    programs: list[Name] = Field(
        default=[], description='A program and its first arguments, as in "npm install".'
    )
    flags: list[Name] | None = Field(
        default=None, description="If given, the only flags that the command may have."
    )
    operands: Annotated[Literal["any", "some", "none"], AnyCase] = Field(
        default="any", description="Whether operands must follow the matched words."
    )
    arguments: Tests = Field(
        default=[],
        description="Some argument fits one of these; * is a wildcard, and re: starts a regular expression.",
    )
    input: dict[Name, Tests] = Field(
        default={}, description="A key of the tool's input -> tests of that kind."
    )
    writes: list[Name] = Field(default=[], description="Globs for a file whose content the call changes.")
    paths: list[Name] = Field(default=[], description="Globs for a file that the call names.")
    hosts: list[Keyword] = Field(default=[], description="The host of a URL in the call; * is a wildcard.")
    except_: list[Match] = Field(
        default=[], alias="except", description="A call that fits one of these is exempt."
    )

    def size(self) -> int:
        """How many names, globs and tests it lists, with those of its exceptions."""
        lists = (
            self.tools,
            self.programs,
            self.flags or [],
            self.arguments,
            self.writes,
            self.paths,
            self.hosts,
        )
        own = sum(map(len, [*lists, *self.input.values()]))
        return own + sum(1 + exception.size() for exception in self.except_)


class Example(Model):
    """A call, and what `test-routes` must find for it."""

    call: str = Field(default="", description="A shell command.")
    tool: str = Field(default="", description="Or another tool, with its `input`.")
    input: dict[str, JsonValue] = {}
    files: list[Name] | None = Field(
        default=None,
        description="The project's only files; without it, every file that a condition asks for is there.",
    )
    suggests: str = Field(
        default="",
        description="The ready command; with none, the program or tool that is named, or the rule's message.",
    )
    arguments: dict[str, JsonValue] | None = Field(
        default=None, description="The suggested input; the project lies at /project."
    )
    passes: bool = False

    @model_validator(mode="after")
    def _is_complete(self) -> Example:
        if bool(self.call) == bool(self.tool) or bool(self.suggests) == self.passes:
            raise ValueError('it needs a "call" or a "tool", and "suggests" or "passes"')
        return self


class FrameworkException(Model):
    language: Language | None = Field(default=None, description="The language that the framework requires.")
    imports: list[Name] = Field(default=[], description="Modules that mean it; the default is its name.")
    commands: list[Name] = Field(default=[], description="Programs that mean it; the default is its name.")
    rationale: str = Field(default="", description="Why; shown in the generated section and in advice.")


class Route(Model):
    operation: Keyword = Field(description="Routes merge by this name. A new name needs a match.")
    mode: Mode | None = Field(default=None, description="Overrides the top-level mode for this route.")
    match: Match | None = None
    message: str = Field(default="", max_length=400, description="Says why, in this route's redirects.")
    download_first: bool = Field(default=False, description="Read a stored cloud object before changing it.")
    preferences: list[Preference] = Field(default=[], max_length=32)
    examples: list[Example] = []
    framework_exceptions: dict[Name, FrameworkException | Language | None] = {}
