"""The config's schema. Every key is optional, since each layer holds only what it changes."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from router.config.fields import AnyCase, FailureKind, Keyword, Mode, Model, Name, ToolName
from router.config.programs import Program
from router.config.routes import Route, Translation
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


class Server(Model):
    aliases: list[Name] = Field(
        default=[], description="Other names that it is registered under; * is a wildcard."
    )
    failures: dict[Name, FailureKind | None] = Field(default={}, description="Text in an error -> its kind.")
    hidden_failures: list[Name] = Field(
        default=[], description="How its failures start when they look like success."
    )
    folders_after: str = Field(
        default="",
        description="In its refusal of a folder, the text before the list of those that it allows.",
    )
    topics: list[Name] = Field(default=[], description="Phrases that route a prompt to it implicitly.")
    one_checkout: bool = Field(default=False, description="It works only in the checkout that it started in.")
    source_files: dict[Name, list[Name]] = Field(
        default={},
        description=(
            "For a server that indexes code: a language -> the endings of its files, and !NAME/ for each "
            "folder that is left out. The key * adds to every language."
        ),
    )
    project_file: str = Field(
        default="", description="For such a server: the project's file that lists what it indexes."
    )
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
    commands: dict[Name, Translation | None] = Field(
        default={}, description="A command's first words -> how it carries over to this tool."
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
    task: Keyword | None = Field(default=None, description="A task of select-tool, or plain words.")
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


class Search(Model):
    topics: dict[ToolName, list[Name] | None] = Field(
        default={}, description="Tool -> phrases for what it is used for."
    )
    synonyms: dict[Name, list[Name] | None] = Field(
        default={}, description="A word of tools' names -> other words for it."
    )


class Distill(Switch):
    tools: list[ToolName] = Field(default=[], description="MCP tools whose JSON results are distilled.")


class Config(Model):
    """One layer of tool-router's config. Objects merge by key, and null removes a key."""

    model_config = ConfigDict(title="tool-router config")

    schema_url: str = Field(default="", alias="$schema")
    version: Literal[1] = 1
    mode: Mode = "enforce"
    packs: list[Keyword] = Field(
        default=[], description="Shipped sets of rules to turn on. The layers' lists add up."
    )
    routes: list[Route] = []
    section: Annotated[Literal["full", "brief"], AnyCase] = Field(
        default="full", description="The generated section: a table for each route, or a line."
    )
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
    search: Search = Search()
    distill: Distill | bool = Distill()


def json_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Config.model_json_schema()}
