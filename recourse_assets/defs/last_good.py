"""Under `recourse ui`, a config that is saved with a mistake gives way to the last good one."""

import os
from pathlib import Path

from recourse_assets.config.project import Config, config_text, load_config
from recourse_assets.errors import RecourseError
from recourse_assets.storage.atomic import write_atomically

COPY = "RECOURSE_LAST_GOOD_CONFIG"
"""Set by `recourse ui` for the processes that it starts: the file that holds the copy."""
STILL_IN_USE = "The last good config stays in use."


def keep_if_good(config: Path) -> None:
    text = config_text(config)
    load_config(config, text)
    write_atomically(Path(os.environ[COPY]), text.encode())


def config_in_use() -> tuple[Config, str]:
    """With a warning, if it is not the one that is saved."""
    try:
        return load_config(), ""
    except RecourseError as error:
        if not (copy := Path(os.environ.get(COPY, ""))).is_file():
            raise
        return load_config(text=config_text(copy)), f"{error}\n{STILL_IN_USE}"
