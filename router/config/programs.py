"""The schema of a cloud CLI's verb table."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class Program(BaseModel):
    """Which calls of a command-line program change something in a remote system."""

    model_config = ConfigDict(extra="forbid")

    commands: dict[str, bool | Literal["upload", "api"]] = Field(
        default_factory=dict,
        description=(
            'Leading words, such as "pr merge", and whether that command changes something. `*` matches '
            'within a word, the longest key wins, and "" is the program with no words. "upload" changes '
            'something when its last operand is a URL; "api" is a raw API command, judged by its method.'
        ),
    )
    verbs: dict[str, bool] = Field(
        default_factory=dict,
        description=(
            'Single words at any position, such as "delete" or "create-*", and whether they change '
            "something. Used when no key of `commands` fits; the call's first word that is listed decides."
        ),
    )
    flags: dict[str, Literal["switch", "value", "read"]] = Field(
        default_factory=dict,
        description=(
            'A "switch" takes no value, and a "read" flag makes any call harmless, as --dry-run does. '
            'A flag that is not listed takes the next word as its "value".'
        ),
    )
    same_as: str | None = Field(
        default=None,
        alias="sameAs",
        description="Another program whose table this one starts from.",
    )
