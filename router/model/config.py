"""The records of the compiled config. `config.schema` describes each key, and a test keeps the two alike."""

from __future__ import annotations

from typing import Any, Literal, TypedDict

from router.model.sets import FailureKind, Language, Mode, Role, Runtime, SideEffects, Syntax, Trigger

# A tool's input, in which a value such as "$path" is a slot to fill.
Template = dict[str, Any]
# The values that a flag without an argument sets.
Switch = dict[str, str | bool | int]


class Lockfile(TypedDict):
    manifest: str
    mergesConflicts: bool


class Conditions(TypedDict):
    mcpHealthy: list[str]
    runtime: Runtime | None
    paths: list[str]
    excludePaths: list[str]
    files: list[str]
    lockfile: Lockfile | None


class Translation(TypedDict):
    syntax: Syntax | None
    flags: dict[str, str | Template]  # by each single name
    valued: list[str]  # all the flags that take a value
    passes: list[str]
    takesArguments: bool
    stopsAtOperand: bool
    passesDashes: bool
    operands: list[str]
    input: Template
    needs: list[str]
    head: str
    wraps: bool  # the replacement runs the same program, so all its words carry over
    isAssumed: bool  # nobody has written this translation


class Rung(TypedDict):
    """One entry of a route's `preferences`."""

    tool: str
    tools: list[str]  # that tool under the catalogue's name, then the others of its group
    priority: int
    conditions: Conditions
    command: str | None
    translate: Translation | None
    translations: dict[str, Translation]  # for a `command`, by the matched words
    how: str
    note: str


# `except` is a keyword, so this one can't be a class.
Match = TypedDict(
    "Match",
    {
        "tools": list[str],
        "programs": list[str],
        "flags": list[str] | None,
        "operands": Literal["any", "some", "none"],
        "arguments": list[str],
        "input": dict[str, list[str]],
        "paths": list[str],
        "writes": list[str],
        "hosts": list[str],
        "except": list["Match"],
    },
)
# A match in brief: its route, its tools, the words of each of its programs, and what else it needs.
# For an "edit", the words are parts of the names of the files that it is about.
RouteTrigger = tuple[str, list[str], list[list[str]], Literal["", "filters too", "url", "edit"]]


class Example(TypedDict):
    call: str
    tool: str
    input: Template
    files: list[str] | None
    suggests: str
    arguments: Template | None
    passes: bool


class FrameworkException(TypedDict):
    language: Language
    imports: list[str]
    commands: list[str]
    rationale: str


class Route(TypedDict):
    operation: str
    mode: Mode | None
    match: Match | None
    message: str
    downloadFirst: bool
    preferences: list[Rung]
    frameworkExceptions: dict[str, FrameworkException]
    valued: list[str]  # the flags of its programs that take a value
    pack: str
    isForTurn: bool  # a prompt has set it up


class ServerEntry(TypedDict):
    aliases: list[str]
    failures: dict[str, FailureKind]
    hiddenFailures: list[str]
    foldersAfter: str
    topics: list[str]
    isHost: bool
    oneCheckout: bool
    sourceFiles: dict[str, list[str]]
    projectFile: str


class ToolEntry(TypedDict):
    role: Role
    group: str
    standard: bool
    capabilities: list[str]
    workarounds: dict[str, str]
    programs: dict[str, list[str]]
    arguments: dict[str, Template]
    commands: dict[str, Translation]
    handles: dict[str, bool | list[str]]
    exceptFiles: list[str]
    maxBytes: int | None
    replacedPrograms: list[str]
    refusedPrograms: list[str]
    specificity: int
    cost: int | None
    sideEffects: SideEffects
    reversible: bool
    clearErrors: bool
    preconditions: list[str]


class Safeguards(TypedDict):
    sandbox: bool
    guardHooks: bool
    editHooks: bool
    addedPrompts: bool
    secretFiles: list[str]
    offMachineServers: list[str]


class Feature(TypedDict):
    enabled: bool


class PromptRouting(Feature):
    trigger: Trigger
    keywords: dict[str, str]


class RegistryPattern(TypedDict):
    tools: list[str]
    error: str
    fix: str


class RegistrySettings(Feature):
    patterns: dict[str, RegistryPattern]


class Distill(Feature):
    tools: list[str]


class RecipeStep(TypedDict):
    task: str | None
    why: str
    when: str
    until: str
    parallel: list[RecipeStep]
    steps: list[RecipeStep]


class Recipe(TypedDict):
    intents: list[str]
    steps: list[RecipeStep]


class Search(TypedDict):
    topics: dict[str, list[str]]  # by the catalogue's name for a tool
    synonyms: dict[str, list[str]]


class Form(TypedDict):
    operands: list[str]
    flags: dict[str, str | Switch]
    fields: dict[str, str]
    choices: dict[str, dict[str, str]]
    implies: Switch
    needs: list[str]


class Repository(TypedDict):
    host: str
    hostVariable: str
    repositoryVariable: str
    defaultKey: str
    baseKey: str


class Carry(TypedDict):
    listedOnly: bool
    variables: list[str]
    headers: list[str]
    clients: dict[str, dict[str, str | Switch]]
    repository: Repository | None


class OperationEntry(TypedDict):
    http: list[str]
    cli: list[str]
    exceptFlags: list[str]
    tools: list[str]
    forms: dict[str, Form]
    inputs: dict[str, Template]
    beside: dict[str, str]


class StoredObject(TypedDict):
    idArgument: str
    page: str
    wholeWith: dict[str, list[str | bool | int]]
    leftOut: dict[str, str]


class SystemSigns(TypedDict):
    """What shows that a call reaches a system. Kept apart, so that only that system is unpacked."""

    name: str
    server: str
    hosts: list[str]
    urlSettings: list[str]
    headers: list[str]
    cli: str | None


class System(SystemSigns):
    title: str
    triggers: list[str]
    carry: Carry
    operations: dict[str, OperationEntry]
    stored: dict[str, StoredObject]


# `with` is a keyword, so this one can't be a class.
VerbCondition = TypedDict(
    "VerbCondition",
    {"with": list[str], "unless": list[str], "operand": list[str], "sql": list[str]},
    total=False,
)
Effect = bool | Literal["upload", "api"] | VerbCondition


class VerbTable(TypedDict):
    """A cloud CLI's table, with the one that it is the `sameAs` merged in."""

    commands: dict[str, Effect]
    verbs: dict[str, Effect]
    flags: dict[str, str]
    prefixes: list[str]
    lastVerb: bool
    otherwise: Effect
