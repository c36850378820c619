"""The one error that users are meant to see."""


class RecourseError(ValueError):
    """Something the user can put right. The message names the file, the place and the fix."""


class FieldError(RecourseError):
    """A fault in one field of one person, or of their personal rules."""

    def __init__(self, message: str, field: str = "") -> None:
        super().__init__(message)
        self.field = field
