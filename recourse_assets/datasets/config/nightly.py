"""When the nightly evaluation starts."""

from zoneinfo import available_timezones

from pydantic import field_validator

from recourse_assets.datasets.config.base import Section


class NightlySettings(Section):
    """`[nightly]`"""

    cron: str = "0 2 * * *"
    timezone: str = "UTC"

    @field_validator("timezone")
    @classmethod
    def _is_a_timezone(cls, name: str) -> str:
        if name not in available_timezones():
            raise ValueError(f'{name!r} is not a time zone; use a name such as "Europe/Berlin"')
        return name
