"""The kinds of value that the config's schema is made of."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, StringConstraints
from pydantic.alias_generators import to_camel


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


AnyCase = BeforeValidator(_lower)
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
ToolName = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[\w*.-]+$", max_length=200)]
Keyword = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=1)]
Mode = Annotated[Literal["enforce", "strict", "advise", "shadow", "off"], AnyCase]
Language = Annotated[Literal["python", "javascript", "ruby", "perl", "php"], AnyCase]
FailureKind = Annotated[
    Literal["mistake", "transport", "rate-limit", "auth", "absent", "refused", "unread"], AnyCase
]


class Model(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, extra="forbid", strict=True)
