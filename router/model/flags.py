"""How programs read their words, as `router.config.flags` compiles it from `flags` and `grammars`."""

from typing import Literal, TypedDict

# A "switch" takes no value, and an "optional" flag takes one only within its own word. The others always
# take one. A "value" flag stands after the subcommand, a "leading" flag stands before it, and a "global" flag
# may stand on either side.
FlagKind = Literal["switch", "optional", "value", "leading", "global"]
# The key is one spelling of a flag. The value is the flag's kind and all its spellings.
CommandFlags = dict[str, tuple[FlagKind, list[str]]]
# In a "list", a rule's word may stand anywhere. Where operands are "ordered", it must stand in its place.
# A "command" is another program or a script, which gets all the words after its name.
OperandKind = Literal["list", "ordered", "command"]


class Grammar(TypedDict, total=False):
    """One program or subcommand. `router.config.flags.WrittenGrammar` describes the keys."""

    flags: CommandFlags
    operands: OperandKind
    operandForms: list[str]
    aliases: dict[str, str]  # For another name of a subcommand, the words that it stands for.
    default: str
    scriptsBy: str
    leadingWords: list[str]
    shorthands: dict[str, str]
    lastFlags: list[str]
    folderFlags: list[str]
    workspaceFlags: list[str]
    wayOutFlags: list[str]
    dryRunFlags: list[str]
    alikeAfterPipe: list[str]
    resumingFlags: list[str]
    unlike: list[str]
    conflicts: dict[str, list[str]]
    abbreviates: bool
    clusters: bool
    hasHelp: bool
    onlyAlone: bool
    takesNoOperands: bool
    withOperands: str
    hasSubcommands: bool


# The key is a subcommand, such as "pr create". The program itself is under the empty string.
ProgramFlags = dict[str, Grammar]
