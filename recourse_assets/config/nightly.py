"""When the nightly evaluation starts."""

import re
from zoneinfo import available_timezones

from pydantic import field_validator

from recourse_assets.config.base import Section

_SHORTHANDS = ("@hourly", "@daily", "@midnight", "@weekly", "@monthly", "@yearly", "@annually")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_FIELDS = {
    "minute": [*range(60)],
    "hour": [*range(24)],
    "day": [*range(1, 32)],
    "month": [*range(1, 13), *_MONTHS],
    "weekday": [*range(8), *_WEEKDAYS],
}


class NightlySettings(Section):
    """`[nightly]`"""

    cron: str = "0 2 * * *"
    timezone: str = "UTC"

    @field_validator("cron")
    @classmethod
    def _is_a_cron_line(cls, line: str) -> str:
        if line in _SHORTHANDS:
            return line
        advice = f'give {", ".join(_FIELDS)}, as in "0 2 * * *"'
        if len(fields := line.lower().split()) != len(_FIELDS):
            raise ValueError(f"{line!r} does not have five fields; {advice}")
        for name, field in zip(_FIELDS, fields, strict=True):
            value = f"(0(?=[0-9]))?({'|'.join(map(str, _FIELDS[name]))})"
            item = rf"(\*|{value}(-{value})?)(/[1-9][0-9]?)?"
            if not re.fullmatch(f"{item}(,{item})*", field):
                raise ValueError(f"{field!r} is not a cron {name}; {advice}")
        if re.fullmatch("3[01] (0?2|feb)", " ".join(fields[2:4])):
            raise ValueError(f"{line!r} names a day that February lacks; {advice}")
        return line

    @field_validator("timezone")
    @classmethod
    def _is_a_timezone(cls, name: str) -> str:
        if name not in available_timezones():
            raise ValueError(f'{name!r} is not a time zone; use a name such as "Europe/Berlin"')
        return name
