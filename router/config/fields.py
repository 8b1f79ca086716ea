"""The kinds of value that the config's schema is made of."""

from __future__ import annotations

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, StringConstraints
from pydantic.alias_generators import to_camel

from router.model import sets


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


AnyCase = BeforeValidator(_lower)
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
ToolName = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[\w*.-]+$", max_length=200)]
Keyword = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=1)]
Mode = Annotated[sets.Mode, AnyCase]
Language = Annotated[sets.Language, AnyCase]
FailureKind = Annotated[sets.FailureKind, AnyCase]


class Model(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, extra="forbid", strict=True)
