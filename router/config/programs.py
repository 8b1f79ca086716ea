"""The schema of a cloud CLI's verb table."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag


class Condition(BaseModel):
    """A command that changes something only when all that is stated here holds."""

    model_config = ConfigDict(extra="forbid")

    with_: list[str] = Field(
        default_factory=list, alias="with", description="One of these flags is given, such as --remote."
    )
    unless: list[str] = Field(default_factory=list, description="None of these flags is given.")
    operand: list[str] = Field(
        default_factory=list,
        description='The last operand fits one of these patterns; "*" asks only that there is one.',
    )
    sql: list[str] = Field(
        default_factory=list,
        description=(
            'Flags whose value is SQL, or "" for the last operand. Where one is given, a statement in it '
            "visibly writes."
        ),
    )


# Chosen by shape, so that a fault in a condition is not reported as "must be a boolean".
_BY_SHAPE = Discriminator(lambda effect: "condition" if isinstance(effect, dict | Condition) else "value")
_Conditional = Annotated[Condition, Tag("condition")]
_Effect = Annotated[Annotated[bool, Tag("value")] | _Conditional, _BY_SHAPE]
_CommandEffect = Annotated[Annotated[bool | Literal["upload", "api"], Tag("value")] | _Conditional, _BY_SHAPE]


class Program(BaseModel):
    """Which calls of a command-line program change something in a remote system."""

    model_config = ConfigDict(extra="forbid")

    commands: dict[str, _CommandEffect] = Field(
        default_factory=dict,
        description=(
            'Leading words, such as "pr merge", and whether that command changes something. `*` matches '
            'within a word, the longest key wins, and "" is the program with no words. "upload" changes '
            'something when its last operand is a URL; "api" is a raw API command, judged by its method.'
        ),
    )
    verbs: dict[str, _Effect] = Field(
        default_factory=dict,
        description=(
            'Single words at any position, such as "delete" or "create-*", and whether they change '
            "something. Used when no key of `commands` fits; the call's first word that is listed decides."
        ),
    )
    flags: dict[str, Literal["switch", "value", "read", "endpoint"]] = Field(
        default_factory=dict,
        description=(
            'A "switch" takes no value, and a "read" flag makes any call harmless, as --dry-run does. '
            'An "endpoint" takes a URL, and makes the call harmless when that is on this machine. '
            'A flag that is not listed takes the next word as its "value".'
        ),
    )
    prefixes: list[str] = Field(
        default_factory=list,
        description='Leading words to pass over, such as "beta", unless a key of `commands` fits with them.',
    )
    last_verb: bool = Field(
        default=False,
        alias="lastVerb",
        description=(
            "For a program whose commands take flags and no operands: the last listed verb before the "
            "flags decides, so a group may share its name with a verb."
        ),
    )
    otherwise: _Effect = Field(
        default=False, description="Whether a call that fits no command and no verb changes something."
    )
    same_as: str | None = Field(
        default=None,
        alias="sameAs",
        description="Another program whose table this one starts from.",
    )
