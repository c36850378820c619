"""What every section of the config has in common."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo


class Section(BaseModel):
    """Immutable settings, in which an unknown key is an error."""

    # A refused value may be a URL with its password, and logs print an error's causes.
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, hide_input_in_errors=True
    )


def omitted_if(default: Any) -> Any:
    """A field that is not written while it has its default, so stored documents stay the same."""
    return Field(default=default, exclude_if=lambda value: value == default)


def beside_config(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    return folder / path.expanduser()


ConfigPath = Annotated[Path, AfterValidator(beside_config)]
"""A path that is relative to the file that names it."""
