"""The config's schema. Every key is optional, since each layer holds only what it changes."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from router.config.fields import AnyCase, FailureKind, Keyword, Language, Mode, Model, Name, ToolName
from router.config.programs import Program
from router.config.systems import System
from router.model import sets

Trait = Literal[
    "trailing-space",
    "empty-replacement",
    "crlf",
    "any-line-ends",
    "bom",
    "control-characters",
    "overwrite",
    "new-folder",
]


class Conditions(Model):
    mcp_healthy: list[Name] = Field(default=[], description="At least one of these servers must be healthy.")
    runtime: Annotated[sets.Runtime | None, AnyCase] = Field(
        default=None, description="The rung runs inline code with this runtime."
    )
    paths: list[Name] = Field(default=[], description="Every file of the job must match one of these globs.")
    exclude_paths: list[Name] = Field(default=[], description="No file of the job may match these globs.")


class Preference(Model):
    tool: ToolName = Field(description="A tool's name, mcp__SERVER__* or system-mcp.")
    priority: int | None = Field(
        default=None, description="Lower comes first. The default is the place in the list."
    )
    conditions: Conditions = Conditions()
    command: Name | None = Field(
        default=None, description="For a shell: the words that replace the matched ones."
    )
    note: str = Field(default="", description="Shown in the generated section's table.")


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
    paths: list[Name] = Field(default=[], description="Globs for a file that the call names.")
    hosts: list[Keyword] = Field(default=[], description="The host of a URL in the call; * is a wildcard.")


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
    framework_exceptions: dict[Name, FrameworkException | Language | None] = {}


class Server(Model):
    aliases: list[Name] = Field(
        default=[], description="Other names that it is registered under; * is a wildcard."
    )
    failures: dict[Name, FailureKind | None] = Field(default={}, description="Text in an error -> its kind.")
    hidden_failures: list[Name] = Field(
        default=[], description="How its failures start when they look like success."
    )
    topics: list[Name] = Field(default=[], description="Phrases that route a prompt to it implicitly.")
    is_host: bool = Field(
        default=False, description="These are a host's own answers, which no project may change."
    )


class Tool(Model):
    role: Annotated[sets.Role, AnyCase] = Field(
        default="other",
        description="An editor's calls are local-modify; a shell's are judged by their command.",
    )
    group: str = Field(default="", description="Tools of the same group are equivalent in a route.")
    rung: str = Field(default="", exclude=True, description="Another name for `group`.")
    standard: bool = Field(default=False, description="A built-in that counts as present without evidence.")
    capabilities: list[Keyword] = Field(default=[], description="The tasks that it is made for.")
    workarounds: dict[Keyword, str] = Field(default={}, description="Tasks that it can also do -> how.")
    programs: dict[Keyword, list[Name]] = Field(
        default={}, description="For a shell: task -> commands that do it."
    )
    arguments: dict[Keyword, dict[str, Any]] = Field(
        default={}, description="Task -> its input, with $path, $old, $new, $content, $command and the like."
    )
    handles: dict[Trait, bool | list[Name]] = Field(
        default={},
        description="For an editor: what it writes faithfully beyond plain text, or in which files.",
    )
    except_files: list[Keyword] = Field(
        default=[], description="For an editor: names that it takes for no text."
    )
    max_bytes: int | None = Field(
        default=None, ge=1, description="For an editor: the largest file to give it."
    )
    replaced_programs: list[Name] = Field(
        default=[], description="For a shell: programs that it replaces with its own, which act differently."
    )
    refused_programs: list[Name] = Field(default=[], description="For a shell: programs that it won't run.")
    specificity: int = Field(default=3, ge=1, le=5, description="1 does anything; 5 does one thing.")
    cost: int | None = Field(default=None, ge=1, le=4, description="1 is free and instant; 4 is expensive.")
    side_effects: Annotated[sets.SideEffects, AnyCase] = "remote"
    reversible: bool = False
    clear_errors: bool = False
    preconditions: list[ToolName] = Field(default=[], description="Tools that must be used first.")


class Safeguards(Model):
    """Read from the user's layer alone."""

    sandbox: bool = Field(default=True, description="Name no MCP tool that would leave the sandbox.")
    guard_hooks: bool = Field(
        default=True, description="Name no MCP tool that a hook which guards calls would miss."
    )
    edit_hooks: bool = Field(
        default=True, description="Name no MCP editor that a hook which runs after edits would miss."
    )
    added_prompts: bool = Field(
        default=True, description="Name no MCP tool that would prompt where the call doesn't."
    )
    secret_files: list[Name] = Field(default=[], description="Globs of files that stay on this machine.")
    off_machine_servers: list[Name] = Field(
        default=[], description="Servers that send file content elsewhere."
    )


class Switch(Model):
    enabled: bool = True


class PromptRouting(Switch):
    trigger: Annotated[sets.Trigger, AnyCase] = "explicit"
    keywords: dict[Keyword, Name | None] = Field(default={}, description="Keyword -> server.")


class RegistryPattern(Model):
    tools: list[ToolName] = Field(default=[], description="The tools that it is about; * is a wildcard.")
    error: Name = Field(description="Text in the error.")
    fix: Name


class Registry(Switch):
    patterns: dict[Name, RegistryPattern | None] = Field(
        default={}, description="Known errors and their fixes."
    )


class Step(Model):
    task: Keyword | None = Field(default=None, description="A task of select-tool.")
    why: str = ""
    when: str = Field(default="", description="Makes the step conditional.")
    until: str = Field(default="", description="Repeats the step, or its steps, until this holds.")
    parallel: list[Step] = Field(default=[], description="Steps to send together.")
    steps: list[Step] = Field(default=[], description="Steps to take in order.")


class Recipe(Model):
    intents: list[Name] = Field(
        default=[], description="Phrases that call for it; all words of one must appear."
    )
    steps: list[Step] = []


class Distill(Switch):
    tools: list[ToolName] = Field(default=[], description="MCP tools whose JSON results are distilled.")


class Config(Model):
    """One layer of tool-router's config. Objects merge by key, and null removes a key."""

    model_config = ConfigDict(title="tool-router config")

    schema_url: str = Field(default="", alias="$schema")
    version: Literal[1] = 1
    mode: Mode = "enforce"
    routes: list[Route] = []
    routed_servers: list[Name] = Field(
        default=[],
        description="Catalogued servers whose own tools are routed, besides those that a route names.",
    )
    servers: dict[Name, Server | None] = {}
    tools: dict[ToolName, Tool | None] = {}
    systems: dict[Name, System | None] = {}
    programs: dict[Name, Program | None] = {}
    safeguards: Safeguards = Safeguards()
    briefing: Switch | bool = Switch()
    prompt_routing: PromptRouting | bool = PromptRouting()
    registry: Registry | bool = Registry()
    recipes: dict[Name, Recipe | None] = {}
    distill: Distill | bool = Distill()


def json_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Config.model_json_schema()}
