"""The kinds of error that cross layers."""


class UserError(Exception):
    """Bad input: one line on what is wrong, and a hint on what to do."""

    def __init__(self, message: str, hint: str) -> None:
        super().__init__(message)
        self.hint = hint


class BadPayload(Exception):
    """Says what is wrong without quoting the payload."""


class Overtime(BaseException):
    """A hook's deadline has passed. Not an Exception, so that no handler takes it for its own."""

    def __str__(self) -> str:
        return "no answer within the deadline"


class SlowPattern(Exception):
    """A rule's regular expression has run past its limit. The text says so, as a clause."""
