"""The records of the config. Each is declared once, for the type checker and for the schema.

A record's types describe the compiled config that hooks read. The marks in `Annotated` say how a config file
writes it, and `router.config.schema` derives the validation and the JSON Schema from them. A key without a
`Key` mark can't be written in a file: the compiler works it out.

Hooks import this module, so it uses only the standard library.
"""

from typing import Annotated, Any, Literal, NotRequired, TypedDict, TypeVar

from router.model.sets import FailureKind, Language, Mode, Role, Runtime, SideEffects, Syntax, Trigger

# The marks.


class Key:
    """Marks a key that a file may write. The options go to pydantic's `Field`.

    A file must give the key, unless it has a `default` or is `NotRequired`.
    """

    def __init__(self, description: str, **options: Any) -> None:
        self.description = description
        self.options = options


class Limits:
    """Marks a string that is tidied or limited. The options go to pydantic's `StringConstraints`."""

    def __init__(self, **options: Any) -> None:
        self.options = options


class Also:
    """Marks a value that a file may also write as another type, which is gone once the config is compiled."""

    def __init__(self, other_type: Any) -> None:
        self.other_type = other_type


class WrittenAs:
    """Marks a value that a file writes as another type, from which the compiler makes the declared one."""

    def __init__(self, other_type: Any) -> None:
        self.other_type = other_type


ANY_CASE = "any case"  # A word may be written in any case.
ONE_OR_MORE = "one or more"  # A single string stands for a list of one.
TEXT_TEST = "text test"  # A string is a wildcard pattern, or a regular expression after "re:".
BY_SHAPE = "by shape"  # A union's last member is a record, and only an object is validated as that record.

_Value = TypeVar("_Value")
# A later layer may write null for this value, which removes it.
Removable = Annotated[_Value, Also(None)]

Name = Annotated[str, Limits(strip_whitespace=True, min_length=1, max_length=200)]
ToolName = Annotated[str, Limits(strip_whitespace=True, pattern=r"^[\w*.-]+$", max_length=200)]
Keyword = Annotated[str, Limits(strip_whitespace=True, to_lower=True, min_length=1)]
# A tool's input, in which a value such as "$path" is a slot to fill.
Template = dict[str, Any]

# Routes.

_Operand = Annotated[
    str, Limits(pattern=r"^[\w-]+(:(path|file|folder|relative|number|anywhere|symbol))?[?+]?$")
]


class Translation(TypedDict):
    """How a command's words carry over. A command with a flag that is not listed gets no ready call."""

    # Once compiled, each key is a single flag.
    flags: Annotated[
        dict[Name, Removable[str | dict[Name, Any]]],
        Key(
            'Maps a flag\'s names, such as "-A --after-context", to its replacement or to the arguments that '
            "it sets. {} stands for the flag's value.",
            default={},
        ),
    ]
    # Once compiled, this holds all the flags that take a value.
    valued: Annotated[list[Name], Key("Other flags that take a value.", default=[])]
    passes: Annotated[list[Name], Key("A command with one of these flags is left alone.", default=[])]
    takesArguments: Annotated[
        bool, Key("Set it to false if the replacement takes no arguments.", default=True)
    ]
    passesArguments: Annotated[
        bool, Key("The replacement takes all the flags and operands of the matched command.", default=False)
    ]
    keepsFolder: Annotated[
        bool, Key("The replacement is a script that works in the folder it is called from.", default=False)
    ]
    stopsAtOperand: Annotated[bool, Key("All words after the first operand are operands too.", default=False)]
    passesDashes: Annotated[
        bool, Key("The replacement needs no -- before an operand that starts with a dash.", default=False)
    ]
    operands: Annotated[list[_Operand], Key("The tool's argument that each operand fills.", default=[])]
    input: Annotated[
        dict[Name, Any], Key("The tool's fixed arguments, which may use $folder or $repository.", default={})
    ]
    needs: Annotated[list[Name], Key("The tool's arguments that a flag must give.", default=[])]
    head: Annotated[str, Key("The tool's argument that limits its lines, as `| head` does.", default="")]
    syntax: Annotated[Syntax | None, Key("A built-in reader for the program's own language.", default=None)]
    wraps: bool  # Whether the replacement runs the same program, so that all its words carry over.
    isAssumed: bool  # Whether this translation stands in for one that nobody has written.


class Lockfile(TypedDict):
    """Says that the job's files are lockfiles, which the rung's command regenerates."""

    manifest: Annotated[Name, Key("The file beside the lockfile from which it is made.")]
    mergesConflicts: Annotated[bool, Key("The command resolves conflict markers.", default=False)]


class Conditions(TypedDict):
    """What must hold for a rung to be named."""

    mcpHealthy: Annotated[list[Name], Key("At least one of these servers must be healthy.", default=[])]
    runtime: Annotated[
        Runtime | None, ANY_CASE, Key("The rung runs inline code with this runtime.", default=None)
    ]
    paths: Annotated[list[Name], Key("Every file of the job must match one of these globs.", default=[])]
    excludePaths: Annotated[list[Name], Key("No file of the job may match these globs.", default=[])]
    files: Annotated[
        list[Name],
        Key(
            "One of these files must lie in the call's folder or above it. {operand} stands for the call's "
            "first operand.",
            default=[],
        ),
    ]
    lockfile: Annotated[Lockfile | None, Key("The rung's command regenerates a lockfile.", default=None)]


class Rung(TypedDict):
    """One entry of a route's preferences: a tool or a command to use."""

    tool: Annotated[ToolName, Key("A tool's name, mcp__SERVER__* or system-mcp.", default="Bash")]
    priority: Annotated[
        int, Also(None), Key("Lower comes first. The default is the place in the list.", default=None)
    ]
    conditions: Annotated[Conditions, Key("What must hold for this rung to be named.", default={})]
    command: Annotated[
        Name | None,
        Key("The shell words that replace the matched ones. {} stands for the matched words.", default=None),
    ]
    translate: Annotated[
        Translation | None, Key("How the matched command's flags and operands carry over.", default=None)
    ]
    how: Annotated[
        str,
        Key("Text to add to a redirect to this rung. {} stands for its command.", default="", max_length=400),
    ]
    note: Annotated[str, Key("Text to show in the generated section's table.", default="")]
    tools: list[str]  # The tool under the catalogue's name, and then the other tools of its group.
    translations: dict[str, Translation]  # For a rung with a command, by the words that the route matches.


_Tests = Annotated[list[Annotated[str, TEXT_TEST]], ONE_OR_MORE]

# `except` is a keyword, so this record can't be written as a class.
Match = TypedDict(
    "Match",
    {
        "tools": Annotated[list[ToolName], Key("The names of tools. * is a wildcard.", default=[])],
        "programs": Annotated[
            list[Name],
            Key('Commands, each with any flags that it must have, as in "git push --force".', default=[]),
        ],
        "flags": Annotated[
            list[Name] | None, Key("If given, the only flags that the command may have.", default=None)
        ],
        "operands": Annotated[
            Literal["any", "some", "none"],
            ANY_CASE,
            Key("Whether operands must follow the matched words.", default="any"),
        ],
        "arguments": Annotated[
            _Tests,
            Key(
                "Some argument must fit one of these tests. * is a wildcard, and re: starts a regular "
                "expression.",
                default=[],
            ),
        ],
        "input": Annotated[
            dict[Name, _Tests],
            Key("Maps a key of the tool's input to tests like those in `arguments`.", default={}),
        ],
        "writes": Annotated[
            list[Name], Key("Globs for a file that the call changes, makes, moves or removes.", default=[])
        ],
        "editsOnly": Annotated[
            bool, Key("`writes` covers only edits, and not copying, moving or removing.", default=False)
        ],
        "reads": Annotated[bool, Key("`writes` covers reading those files too.", default=False)],
        "files": Annotated[
            Literal["any", "existing", "new"],
            ANY_CASE,
            Key("`writes` covers only files that are committed, or only those that are new.", default="any"),
        ],
        "branches": Annotated[
            list[Name], Key("The git branch that the command acts on. * is a wildcard.", default=[])
        ],
        "folders": Annotated[
            list[Name], Key("The rule holds only inside these folders of the project.", default=[])
        ],
        "paths": Annotated[list[Name], Key("Globs for a file that the call names.", default=[])],
        "hosts": Annotated[list[Keyword], Key("The host of a URL in the call. * is a wildcard.", default=[])],
        "except": Annotated[list["Match"], Key("A call that fits one of these is exempt.", default=[])],
    },
)
Match.__doc__ = "The calls that a route of your own covers. A call must fit every key that is given."

# A summary of a match, by which a hook rules out most routes without unpacking them. It holds the route's
# name, its tools, the words of each of its programs, and what else a call needs.
# A rule for a "sole command" names only tools that take over a whole call, so it leaves a longer one alone.
# For an "edit", the words are parts of the names of the files that the route is about. For the kinds of
# "changes", they are the names in each of its globs.
RouteTrigger = tuple[
    str,
    list[str],
    list[list[str]],
    Literal["", "also after a pipe", "sole command", "url", "edit", "changes", "changes and reads"],
]


class Example(TypedDict):
    """A call, and what `test-routes` must find for it."""

    call: Annotated[str, Key("The shell command to try.", default="")]
    tool: Annotated[str, Key("The tool to try, in place of a shell command.", default="")]
    input: Annotated[Template, Key("The input of that tool.", default={})]
    files: Annotated[
        list[Name] | None,
        Key(
            "All the project's files. By default, every file that a condition asks for exists.", default=None
        ),
    ]
    suggests: Annotated[
        str,
        Key(
            "The ready command to expect. If there is none, give the program or tool that is named, or the "
            "rule's message.",
            default="",
        ),
    ]
    arguments: Annotated[
        Template | None, Key("The suggested input to expect. The project lies at /project.", default=None)
    ]
    passes: Annotated[bool, Key("The call must be left alone.", default=False)]
    stops: Annotated[bool, Key("The call must be stopped, or the user asked about it.", default=False)]
    alone: Annotated[bool, Key("Try this rule alone, with every other route off.", default=False)]
    branch: Annotated[str, Key("The git branch that is checked out.", default="")]
    folder: Annotated[str, Key("The folder of the project in which the call is made.", default="")]


class FrameworkException(TypedDict):
    """A framework that needs its own language, whichever language the route prefers."""

    language: Annotated[
        Language, ANY_CASE, Also(None), Key("The language that the framework requires.", default=None)
    ]
    imports: Annotated[list[Name], Key("Modules that show its use. The default is its name.", default=[])]
    commands: Annotated[list[Name], Key("Programs that show its use. The default is its name.", default=[])]
    rationale: Annotated[str, Key("The reason to show in the generated section and in advice.", default="")]


class Source(TypedDict):
    """The sentence of an instruction file from which a rule was made."""

    file: Annotated[
        str, Key("The file's path from the project's root, such as AGENTS.md.", min_length=1, max_length=400)
    ]
    quote: Annotated[str, Key("The sentence, as that file has it.", min_length=1, max_length=2000)]


class Route(TypedDict):
    """A preference: which calls it covers, and which tools should do their work."""

    operation: Annotated[Keyword, Key("The name by which layers merge routes. A new name needs a match.")]
    mode: Annotated[
        Annotated[Mode, ANY_CASE] | None,
        Key('Overrides the top-level mode. A rule may also be "never" (firm) or "ask".', default=None),
    ]
    match: Annotated[Match | None, Key("The calls that a route of your own covers.", default=None)]
    message: Annotated[str, Key("The reason to give in this route's redirects.", default="", max_length=400)]
    source: Annotated[Source | None, Key("The project's sentence that the rule enforces.", default=None)]
    after: Annotated[
        str, Key("A command that must succeed before the matched one runs.", default="", max_length=200)
    ]
    downloadFirst: Annotated[bool, Key("Read a stored cloud object before changing it.", default=False)]
    preferences: Annotated[list[Rung], Key("The tools and commands to prefer.", default=[], max_length=32)]
    # The compiler moves these to a section of their own, since no hook needs them.
    examples: NotRequired[Annotated[list[Example], Key("Calls for `test-routes` to try.", default=[])]]
    frameworkExceptions: Annotated[
        dict[Name, Annotated[FrameworkException, Also(Annotated[Language, ANY_CASE]), Also(None)]],
        Key("Maps a framework's name to the language that it requires.", default={}),
    ]
    valued: list[str]  # The flags of its programs that take a value.
    switches: list[str]  # The other flags that its translations map.
    pack: str  # The pack that it comes from, if any.
    layer: str  # Where it comes from: "default", "pack NAME", "user", "project" or "local".
    digest: str  # This changes whenever a file of the user's or the project's changes what the rule does.
    needsNoAgreement: bool  # Whether the rule and its mode "rewrite" are the user's own alone.
    isOverruled: bool  # Whether it is a pack's, and a firm rule leaves it nothing to tell the agent.
    isForTurn: bool  # Whether a prompt has set it up for one turn.


# The catalogue of servers and tools.


class ServerEntry(TypedDict):
    """What is known about an MCP server."""

    aliases: Annotated[
        list[Name], Key("Other names that it is registered under. * is a wildcard.", default=[])
    ]
    failures: Annotated[
        dict[Name, Removable[Annotated[FailureKind, ANY_CASE]]],
        Key("Maps a text in an error to the kind of failure that it shows.", default={}),
    ]
    hiddenFailures: Annotated[
        list[Name], Key("How its failures start when they look like success.", default=[])
    ]
    foldersAfter: Annotated[
        str, Key("When it refuses a folder, this text comes before the folders that it allows.", default="")
    ]
    topics: Annotated[list[Name], Key("Phrases that route a prompt to it implicitly.", default=[])]
    oneCheckout: Annotated[bool, Key("It works only in the checkout that it started in.", default=False)]
    sourceFiles: Annotated[
        dict[Name, list[Name]],
        Key(
            "For a server that indexes code, this maps a language to the endings of its files, and to !NAME/ "
            "for each folder that is left out. The key * adds to every language.",
            default={},
        ),
    ]
    projectFile: Annotated[str, Key("The project's file that lists what the server indexes.", default="")]
    isHost: Annotated[
        bool, Key("This entry describes a host's own answers, which no project may change.", default=False)
    ]


# What an editor may or may not write faithfully, beyond plain text.
_Trait = Literal[
    "trailing-space", "empty-replacement", "crlf", "any-line-ends", "bom", "control-characters", "overwrite",
    "new-folder",
]  # fmt: skip


class ToolEntry(TypedDict):
    """What is known about a tool."""

    role: Annotated[
        Role,
        ANY_CASE,
        Key("An editor's calls are local-modify. A shell's are judged by their command.", default="other"),
    ]
    group: Annotated[str, Key("Tools of the same group are equivalent in a route.", default="")]
    # This is renamed when a layer is read, so no compiled entry has it.
    rung: NotRequired[Annotated[str, Key("Another name for `group`.")]]
    standard: Annotated[bool, Key("It is a built-in that counts as present without evidence.", default=False)]
    capabilities: Annotated[list[Keyword], Key("The tasks that it is made for.", default=[])]
    workarounds: Annotated[dict[Keyword, str], Key("Other tasks that it can do, each with how.", default={})]
    programs: Annotated[
        dict[Keyword, list[Name]], Key("For a shell, this maps a task to commands that do it.", default={})
    ]
    arguments: Annotated[
        dict[Keyword, Template],
        Key(
            "Maps a task to the input, with slots such as $path, $old, $new, $content and $command.",
            default={},
        ),
    ]
    commands: Annotated[
        dict[Name, Removable[Translation]],
        Key("Maps a command's first words to how the command carries over to this tool.", default={}),
    ]
    handles: Annotated[
        dict[str, bool | list[str]],
        WrittenAs(dict[_Trait, bool | list[Name]]),
        Key("What an editor writes faithfully beyond plain text, in all files or in some.", default={}),
    ]
    exceptFiles: Annotated[
        list[Keyword], Key("Names of files that an editor won't treat as text.", default=[])
    ]
    maxBytes: Annotated[int | None, Key("The largest file to give to an editor.", default=None, ge=1)]
    replacedPrograms: Annotated[
        list[Name], Key("Programs that a shell replaces with its own, which act differently.", default=[])
    ]
    refusedPrograms: Annotated[list[Name], Key("Programs that a shell won't run.", default=[])]
    specificity: Annotated[int, Key("1 does anything, and 5 does one thing.", default=3, ge=1, le=5)]
    cost: Annotated[int | None, Key("1 is free and instant, and 4 is expensive.", default=None, ge=1, le=4)]
    sideEffects: Annotated[SideEffects, ANY_CASE, Key("How far its effects reach.", default="remote")]
    reversible: Annotated[bool, Key("What it does is easy to undo.", default=False)]
    clearErrors: Annotated[bool, Key("Its errors say what went wrong.", default=False)]
    preconditions: Annotated[list[ToolName], Key("Tools that must be used first.", default=[])]


# Cloud systems.

# The values that a flag without an argument sets.
Switch = dict[Name, str | bool | int]
_ValueName = Annotated[str, Limits(pattern=r"^\w+(:(text|name|number|boolean|list|file))?$")]
_RequestPart = Literal["method", "url", "header", "field", "typed-field", "data", "raw-data", "data-file"]


class WrittenForm(TypedDict):
    """All that one command or request may hold if it is to go to a tool. A value is NAME or NAME:KIND."""

    operands: Annotated[list[_ValueName], Key("The value that each operand gives.", default=[])]
    flags: Annotated[
        dict[Name, Removable[_ValueName | Switch]],
        Key(
            'Maps a flag\'s names, such as "-t --title", to the value that it takes, or to the values that a '
            "switch sets.",
            default={},
        ),
    ]
    fields: Annotated[
        dict[Name, Removable[_ValueName]], Key("Maps a request's field to its value.", default={})
    ]
    choices: Annotated[
        dict[Name, dict[Name, str]],
        Key("For each value, this maps the texts that it may be to the tool's words for them.", default={}),
    ]
    implies: Annotated[Switch, Key("Values that hold unless the command gives others.", default={})]
    needs: Annotated[list[Name], Key('Values that must be given. "a|b" asks for either.', default=[])]


class Form(Translation):
    """A WrittenForm once it is compiled: the translation of one command or request into named values."""

    fields: dict[str, str]  # For each field of a request's body, the value that it gives.
    choices: dict[str, dict[str, str]]


class Repository(TypedDict):
    """How a forge's CLI finds the repository when a command doesn't name it."""

    host: Annotated[Keyword, Key("The one host that the server's tools reach.")]
    hostVariable: Annotated[Name, Key("The environment variable that sets the host.")]
    repositoryVariable: Annotated[Name, Key("The environment variable that sets the repository.")]
    defaultKey: Annotated[Keyword, Key("The git setting that marks the remote to use.")]
    baseKey: Annotated[Keyword, Key("The git setting that holds a branch's base.")]


class Carry(TypedDict):
    """What all the forms of a system's operations share."""

    listedOnly: Annotated[bool, Key("Never find a tool for a command by its name alone.", default=False)]
    variables: Annotated[
        list[Name], Key("The variables that a command may set. * is a wildcard.", default=[])
    ]
    headers: Annotated[
        list[Keyword], Key('The headers that a request may send, as "name: value".', default=[])
    ]
    clients: Annotated[
        dict[str, Translation],
        WrittenAs(dict[Name, Removable[dict[Name, Removable[_RequestPart | Switch]]]]),
        Key(
            "For each HTTP client, this maps a flag to the part of the request that it gives, or to {} if it "
            "gives none.",
            default={},
        ),
    ]
    repository: Annotated[Repository | None, Key("How the CLI finds a repository.", default=None)]


class OperationEntry(TypedDict):
    """How one operation of a system is recognised, and which tools do it."""

    http: Annotated[
        list[Annotated[str, Limits(pattern=r"^[A-Za-z]+ /\S*$")]],
        Key('Requests that do it, as in "PUT /api/v1/workflows/{id}". * stands for one segment.', default=[]),
    ]
    cli: Annotated[list[Name], Key('Verbs of the system\'s CLI that do it, as in "pr merge".', default=[])]
    exceptFlags: Annotated[list[Name], Key("Flags of the CLI that the tools can't honour.", default=[])]
    tools: Annotated[list[ToolName], Key("The server's tools that do it, best first.", default=[])]
    forms: Annotated[
        dict[str, Form],
        WrittenAs(dict[Name, Removable[WrittenForm]]),
        Key(
            'Maps a command or a request, such as "pr create|pr new" or "PUT /pages/{id:number}", to the '
            "parts of it that carry over.",
            default={},
        ),
    ]
    inputs: Annotated[
        dict[ToolName, Removable[dict[Name, Any]]],
        Key("Maps a tool to its input, with $NAME for a required value and $NAME? for another.", default={}),
    ]
    beside: Annotated[
        dict[ToolName, Removable[ToolName]],
        Key("Maps a tool to another that its server must also list, for that input to be right.", default={}),
    ]


class StoredObject(TypedDict):
    """A kind of cloud object that is downloaded before it is changed."""

    idArgument: Annotated[Name, Key("The argument of the server's tools that holds its id.", default="id")]
    page: Annotated[str, Key("The URL or path at which a person edits it, with {id}.", default="")]
    wholeWith: Annotated[
        dict[Name, Removable[list[str | bool | int]]],
        Key("Maps a read tool's argument to the values with which its reply is still whole.", default={}),
    ]
    leftOut: Annotated[
        dict[ToolName, Removable[Name]],
        Key("Maps a read tool that never gives a whole copy to what it leaves out.", default={}),
    ]


class SystemSigns(TypedDict):
    """What shows that a call reaches a system. It is stored apart, so that only that system is unpacked."""

    name: str
    server: Annotated[
        Name, Also(None), Key("Its MCP server. The default is the system's name.", default=None)
    ]
    hosts: Annotated[
        list[Keyword], Key("Its API's hosts, with a port if needed. * is a wildcard.", default=[])
    ]
    urlSettings: Annotated[
        list[Name], Key("Variables in the server's settings that hold its URL.", default=[])
    ]
    headers: Annotated[list[Keyword], Key("Request headers that only this system takes.", default=[])]
    cli: Annotated[Name | None, Key("Its own command-line program.", default=None)]


class System(SystemSigns):
    """A cloud service that has its own MCP server."""

    title: Annotated[str, Key("Its name in messages. The default is the system's name.", default="")]
    triggers: Annotated[
        list[Name], Key("Path segments that mark a request as a trigger, not a call of its API.", default=[])
    ]
    carry: Annotated[Carry, Key("What the operations' forms share.", default={})]
    operations: Annotated[
        dict[Annotated[str, Limits(pattern=r"^[a-z]+-[a-z0-9-]+$")], Removable[OperationEntry]],
        Key("Its operations, each under a name of the form VERB-OBJECT.", default={}),
    ]
    stored: Annotated[
        dict[Name, Removable[StoredObject]], Key("The objects to download before a change.", default={})
    ]


# The verb tables of cloud CLIs.

# `with` is a keyword, so this record can't be written as a class.
VerbCondition = TypedDict(
    "VerbCondition",
    {
        "with": Annotated[list[str], Key("One of these flags is given, such as --remote.")],
        "unless": Annotated[list[str], Key("None of these flags is given.")],
        "operand": Annotated[
            list[str], Key('The last operand fits one of these patterns. "*" asks only that there is one.')
        ],
        "sql": Annotated[
            list[str],
            Key(
                'Flags whose value is SQL, or "" for the last operand. If one is given, a statement in it '
                "must visibly write."
            ),
        ],
    },
    total=False,
)
VerbCondition.__doc__ = "A command changes something only when all that is stated here holds."

# Whether a command changes something.
Effect = Annotated[bool | Literal["upload", "api"] | VerbCondition, BY_SHAPE]
_VerbEffect = Annotated[bool | VerbCondition, BY_SHAPE]


class VerbTable(TypedDict):
    """Says which calls of a command-line program change something in a remote system."""

    commands: Annotated[
        dict[str, Effect],
        Key(
            'Maps leading words, such as "pr merge", to whether that command changes something. `*` matches '
            'within a word, the longest key wins, and "" is the program with no words. "upload" changes '
            'something when its last operand is a URL. "api" is a raw API command, judged by its method.',
            default={},
        ),
    ]
    verbs: Annotated[
        dict[str, _VerbEffect],
        Key(
            'Maps single words at any position, such as "delete" or "create-*", to whether they change '
            "something. If no key of `commands` fits, the call's first word that is listed here decides.",
            default={},
        ),
    ]
    flags: Annotated[
        dict[str, Literal["switch", "value", "read", "endpoint"]],
        Key(
            'A "switch" takes no value, and a "read" flag makes any call harmless, as --dry-run does. '
            'An "endpoint" takes a URL, and makes the call harmless when that is on this machine. '
            'A flag that is not listed takes the next word as its "value".',
            default={},
        ),
    ]
    prefixes: Annotated[
        list[str],
        Key('Leading words to pass over, such as "beta", unless a key of `commands` has them.', default=[]),
    ]
    lastVerb: Annotated[
        bool,
        Key(
            "Set it for a program whose commands take flags and no operands. The last listed verb before the "
            "flags then decides, so a group may share its name with a verb.",
            default=False,
        ),
    ]
    otherwise: Annotated[
        _VerbEffect, Key("Whether a call that fits no command and no verb changes something.", default=False)
    ]
    # The compiler merges that table in, so no compiled table has this key.
    sameAs: NotRequired[Annotated[str | None, Key("Another program whose table this one starts from.")]]


# Safeguards and optional features.


class Safeguards(TypedDict):
    """What keeps a redirect from weakening your protections. It is read only from the user's own layer."""

    sandbox: Annotated[bool, Key("Name no MCP tool that would leave the sandbox.", default=True)]
    guardHooks: Annotated[
        bool, Key("Name no MCP tool that a hook which guards calls would miss.", default=True)
    ]
    editHooks: Annotated[
        bool, Key("Name no MCP editor that a hook which runs after edits would miss.", default=True)
    ]
    addedPrompts: Annotated[
        bool, Key("Name no MCP tool that would prompt where the call doesn't.", default=True)
    ]
    secretFiles: Annotated[list[Name], Key("Globs of files that must stay on this machine.", default=[])]
    offMachineServers: Annotated[list[Name], Key("Servers that send file content elsewhere.", default=[])]


class CheckProgram(TypedDict):
    """In which other spellings a program still runs the whole of a rule's `after`."""

    harmless: Annotated[
        list[Name], Key("Flags with which it checks no less, and can still fail.", default=[])
    ]
    valued: Annotated[list[Name], Key("Those harmless flags that take a value.", default=[])]
    foundBy: Annotated[list[Name], Key("It works in the closest folder with one of these files.", default=[])]
    variables: Annotated[list[Name], Key("Variables that may make it check less.", default=[])]
    takesManyTasks: Annotated[bool, Key("Each operand is a task, and all must succeed.", default=False)]
    failsWith2: Annotated[bool, Key("It never fails with the exit code 1.", default=False)]
    checksOneFolder: Annotated[
        bool, Key("It must run in the folder where the rule's command runs.", default=False)
    ]
    worksAnywhere: Annotated[bool, Key("It sets up the shell, so its folder doesn't matter.", default=False)]


class CheckCatalogue(TypedDict):
    """What rules with `after` need to know about programs."""

    programs: Annotated[
        dict[Name, Removable[CheckProgram]], Key("By program. * adds harmless flags to all.", default={})
    ]
    changes: Annotated[
        dict[Name, Removable[bool]],
        Key("Whether a command changes the work tree. The last entry that fits decides.", default={}),
    ]
    changingTools: Annotated[list[ToolName], Key("Tools that change the work tree.", default=[])]


class Feature(TypedDict):
    """A feature that can be turned off."""

    enabled: Annotated[bool, Key("Whether the feature is on.", default=True)]


class PromptRouting(Feature):
    """Lets a prompt choose a server for one turn."""

    trigger: Annotated[Trigger, ANY_CASE, Key("When a prompt chooses a server.", default="explicit")]
    keywords: Annotated[dict[Keyword, Removable[Name]], Key("Maps a keyword to a server.", default={})]


class RegistryPattern(TypedDict):
    """A known error, and its fix."""

    tools: Annotated[list[ToolName], Key("The tools that it is about. * is a wildcard.", default=[])]
    error: Annotated[Name, Key("A text in the error.")]
    fix: Annotated[Name, Key("What to tell the agent.")]


class RegistrySettings(Feature):
    """Learns from each tool's successes and errors."""

    patterns: Annotated[
        dict[Name, Removable[RegistryPattern]], Key("Known errors and their fixes.", default={})
    ]


class Distill(Feature):
    """Shortens long results of MCP tools."""

    tools: Annotated[list[ToolName], Key("MCP tools whose JSON results are distilled.", default=[])]


class RecipeStep(TypedDict):
    """One step of a recipe, or a group of steps."""

    task: Annotated[Keyword | None, Key("A task that select-tool knows, or plain words.", default=None)]
    why: Annotated[str, Key("The reason for the step.", default="")]
    when: Annotated[str, Key("Take the step only if this holds.", default="")]
    until: Annotated[str, Key("Repeat the step, or its steps, until this holds.", default="")]
    parallel: Annotated[list["RecipeStep"], Key("Steps to send together.", default=[])]
    steps: Annotated[list["RecipeStep"], Key("Steps to take in order.", default=[])]


class Recipe(TypedDict):
    """A plan for a kind of request."""

    intents: Annotated[list[Name], Key("Phrases that call for it. All words of one must appear.", default=[])]
    steps: Annotated[list[RecipeStep], Key("The steps to take, in order.", default=[])]


class SearchSettings(TypedDict):
    """Words that help a search find the right tool."""

    # Once compiled, each key is the catalogue's name for the tool.
    topics: Annotated[
        dict[ToolName, Removable[list[Name]]],
        Key("Maps a tool to phrases for what it is used for.", default={}),
    ]
    synonyms: Annotated[
        dict[Name, Removable[list[Name]]],
        Key("Maps a word in tools' names to other words for it.", default={}),
    ]
