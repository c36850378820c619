"""When the nightly evaluation starts."""

import re
from calendar import monthrange
from zoneinfo import available_timezones

from pydantic import PositiveInt, field_validator

from recourse_assets.config.base import Section

_SHORTHANDS = ("@hourly", "@daily", "@midnight", "@weekly", "@monthly", "@yearly", "@annually")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_LEAP_YEAR = 2000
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
    keep_runs: PositiveInt = 14
    """How many runs of each job and partition Dagster remembers."""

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
        days, months = _values(fields[2], "day"), _values(fields[3], "month")
        if min(days) > max(monthrange(_LEAP_YEAR, month)[1] for month in months):
            raise ValueError(f"{line!r} never fires, as no such month has such a day; {advice}")
        return line

    @field_validator("timezone")
    @classmethod
    def _is_a_timezone(cls, name: str) -> str:
        if name not in available_timezones():
            raise ValueError(f'{name!r} is not a time zone; use a name such as "Europe/Berlin"')
        return name


def _values(field: str, name: str) -> set[int]:
    """The days or months that a valid field names."""
    last, values = max(each for each in _FIELDS[name] if isinstance(each, int)), set[int]()
    for item in field.split(","):
        span, _, step = item.replace("*", f"1-{last}").partition("/")
        ends = [_MONTHS.index(end) + 1 if end in _MONTHS else int(end) for end in span.split("-")]
        start, stop = ends[0], last if step and len(ends) == 1 else ends[-1]
        # A range that runs backwards wraps round.
        run = [*range(start, stop + 1)] or [*range(start, last + 1), *range(1, stop + 1)]
        values.update(run[:: int(step or 1)])
    return values
