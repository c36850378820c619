import dagster as dg
import pytest
from dagster._utils.schedules import cron_string_iterator

from recourse_assets import RecourseError
from recourse_assets.config.nightly import NightlySettings
from recourse_assets.config.project import load_config


def cron_read_from(folder, line):
    (folder / "recourse.toml").write_text(f'[nightly]\ncron = "{line}"')
    return load_config(folder / "recourse.toml").nightly.cron


@pytest.mark.parametrize(
    "line", ["0 2 * * *", "*/15 00-06,22 1,15 JAN-jun/2 mon-fri", "5 4 29 2 7", "@daily"]
)
def test_a_cron_line_that_is_read_suits_dagster(tmp_path, line):
    schedule = dg.ScheduleDefinition(job_name="any", cron_schedule=cron_read_from(tmp_path, line))
    assert schedule.cron_schedule == line


@pytest.mark.parametrize(
    "line", ["", "every night", "0 2 * *", "0 24 * * *", "*/0 2 * * *", "0 2 0 * *"]
)
def test_a_wrong_cron_line_is_refused_with_its_place(tmp_path, line):
    with pytest.raises(RecourseError, match=r"(?s)recourse\.toml.*nightly.*cron.*0 2 \* \* \*"):
        cron_read_from(tmp_path, line)


@pytest.mark.parametrize("days", ["29", "30", "31", "30,31", "30-31", "30/5", "*/31", "31-2"])
@pytest.mark.parametrize("months", ["2", "apr", "2,4,6", "2-6/2", "feb-mar", "9/2", "11-2/3"])
def test_a_cron_line_is_refused_if_and_only_if_it_never_fires(days, months):
    line = f"0 2 {days} {months} *"
    try:
        next(cron_string_iterator(1.8e9, line, "UTC"))
    except Exception:
        with pytest.raises(ValueError, match="never fires"):
            NightlySettings(cron=line)
    else:
        assert NightlySettings(cron=line).cron == line
