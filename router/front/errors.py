"""The exceptions that one layer raises and another catches."""


class UserError(Exception):
    """The user's input is bad. The message says what is wrong, and `hint` says what to do about it."""

    def __init__(self, message: str, hint: str) -> None:
        super().__init__(message)
        self.hint = hint


class BadPayload(Exception):
    """The host sent something that we can't read. The message is logged, so it never quotes the payload."""


class Overtime(BaseException):
    """A hook's deadline has passed.

    This is not an Exception, so that no `except Exception` can swallow it.
    """

    def __str__(self) -> str:
        return "no answer within the deadline"


class SlowPattern(Exception):
    """A rule's regular expression ran past its time limit. The message is a clause that says so."""
