"""The one kind of error that users are shown."""


class UserError(Exception):
    """Bad input: one line on what is wrong, and a hint on what to do."""

    def __init__(self, message: str, hint: str) -> None:
        super().__init__(message)
        self.hint = hint
