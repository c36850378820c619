"""The one error that users are meant to see."""


class RecourseError(ValueError):
    """Something the user can put right. The message names the file, the place and the fix."""
