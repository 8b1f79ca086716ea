"""The schema of the config's `flags` and `grammars` keys, and the step that compiles them.

`flags` states which flags of a command take a value, and which spellings mean the same flag. `grammars`
states how else a program reads its words. The shipped entries are in tool-router/catalogue/, and a user's
config may add more.
"""

from typing import Annotated, Any, TypedDict

from router.front.programs import WRAPPERS, plain_program
from router.model.config import Key, Limits, Name, Removable
from router.model.flags import FlagKind, Grammar, OperandKind, ProgramFlags

Commands = Annotated[str, Limits(pattern=r"^[^\s|][^|]*(\|[^\s|][^|]*)*$", max_length=2000)]
Spellings = Annotated[str, Limits(pattern=r"^-[^\s=]+( -[^\s=]+)*$", max_length=200)]
Words = Annotated[str, Limits(pattern=r"^\S+( \S+)*$", max_length=200)]
WrittenFlags = Annotated[
    dict[Commands, Removable[dict[Spellings, Removable[FlagKind]]]],
    Key(
        'The flags of each program or subcommand, such as "pip" or "gh pr create|gh pr edit". A key such '
        'as "-r --requirement" lists the spellings of one flag. A "switch" takes no value, and an '
        '"optional" flag takes one only within its own word. A "value" flag takes one after the '
        'subcommand, a "leading" flag before it, and a "global" flag anywhere.',
        default={},
    ),
]


class WrittenGrammar(TypedDict):
    """How a program or a subcommand reads its words, apart from what `flags` says."""

    subcommands: Annotated[list[Name], Key("Subcommands that have no entry of their own.", default=[])]
    aliases: Annotated[
        dict[Words, list[Name]], Key('Maps a subcommand to its other names, as "install" to "i".', default={})
    ]
    default: Annotated[str, Key("The subcommand that runs when none is given.", default="")]
    scriptsBy: Annotated[
        str, Key("The subcommand that may be left out before a script's name, as pnpm's run.", default="")
    ]
    leadingWords: Annotated[
        list[Words], Key('Words that may stand before the subcommand, as cargo\'s "+*".', default=[])
    ]
    operands: Annotated[
        OperandKind | None,
        Key(
            'A rule\'s word may stand anywhere in a "list", which is the default for a subcommand. "ordered" '
            'operands keep their places. A "command" gets all the words that follow it.',
            default=None,
        ),
    ]
    operandForms: Annotated[
        list[Name], Key('Other ways to write an operand {}, as in "{}@*". * is a wildcard.', default=[])
    ]
    shorthands: Annotated[
        dict[Name, Spellings],
        Key('Maps a flag, or an operand such as "+*", to the flags that it stands for.', default={}),
    ]
    lastFlags: Annotated[list[Name], Key("Flags whose value is the command, as python's -m.", default=[])]
    folderFlags: Annotated[list[Name], Key("Flags whose value is the folder to work in.", default=[])]
    workspaceFlags: Annotated[
        list[Name], Key("Flags or leading words whose value is a package's folder or name.", default=[])
    ]
    wayOutFlags: Annotated[
        list[Name], Key("Long flags that give the subcommand up. A rule must name them to hold.", default=[])
    ]
    dryRunFlags: Annotated[list[Name], Key("Flags with which it regenerates no file.", default=[])]
    alikeAfterPipe: Annotated[
        list[Name], Key("Programs that count as this one after a rule's pipe.", default=[])
    ]
    resumingFlags: Annotated[
        list[Name],
        Key("Flags that continue or end an operation. A rule adds no flag to such a call.", default=[]),
    ]
    unlike: Annotated[
        list[Words],
        Key('Words that mean something else here than in similar programs, as "install *".', default=[]),
    ]
    conflicts: Annotated[
        dict[Name, list[Name]],
        Key('Maps a flag to those that it can\'t be used with. "*" stands for any operand.', default={}),
    ]
    abbreviates: Annotated[bool | None, Key("A long flag may be cut short.", default=None)]
    clusters: Annotated[bool | None, Key("Whether -ab is -a and -b. The default is to guess.", default=None)]
    takesNoOperands: Annotated[
        bool | None, Key("It ignores or refuses operands, so it replaces no call that has one.", default=None)
    ]
    withOperands: Annotated[
        str, Key("The subcommand that this one also counts as when it has operands.", default="")
    ]
    hasHelp: Annotated[bool | None, Key("If false, --help is a word like any other.", default=None)]
    onlyAlone: Annotated[
        bool | None, Key("A rule on the bare name doesn't cover its use as a wrapper.", default=None)
    ]


WrittenGrammars = Annotated[
    dict[Commands, Removable[WrittenGrammar]],
    Key("How each program or subcommand reads its words. The keys are like those of `flags`.", default={}),
]


def compile_flags(flags: dict[str, dict[str, FlagKind]], grammars: dict[str, Any]) -> dict[str, ProgramFlags]:
    """Return the grammars by program, so that a hook unpacks only those of the program that it meets."""
    programs: dict[str, ProgramFlags] = {}
    for command, valued in WRAPPERS.items():
        grammar = _entry(command, programs)
        grammar["operands"] = "command"
        grammar["flags"] = {name: ("value", [name]) for name in valued.split()}
    for commands, kinds in flags.items():
        for command in commands.split("|"):
            known = _entry(command, programs).setdefault("flags", {})
            for spellings, kind in kinds.items():
                known.update(dict.fromkeys(spellings.split(), (kind, spellings.split())))
    for commands, written in grammars.items():
        for command in commands.split("|"):
            _add_grammar(command, written, programs)
    for program in programs.values():
        for subcommand, grammar in program.items():
            if subcommand and not grammar.get("hasSubcommands"):
                grammar.setdefault("operands", "list")
    return programs


def _entry(command: str, programs: dict[str, ProgramFlags]) -> Grammar:
    """Return a command's grammar, after making an entry for it and for each command above it."""
    program, *verbs = command.split()
    entries = programs.setdefault(plain_program(program), {})
    for length in range(len(verbs)):
        entries.setdefault(" ".join(verbs[:length]), {})["hasSubcommands"] = True
    return entries.setdefault(" ".join(verbs), {})


def _add_grammar(command: str, written: Any, programs: dict[str, ProgramFlags]) -> None:
    grammar = _entry(command, programs)
    given: Any = {key: value for key, value in written.items() if value or value is False}
    for name in given.pop("subcommands", ()):
        _entry(f"{command} {name}", programs)
    for words, names in given.pop("aliases", {}).items():
        _entry(f"{command} {words.split()[0]}", programs)
        grammar.setdefault("aliases", {}).update(dict.fromkeys(names, words))
    grammar.update(given)
