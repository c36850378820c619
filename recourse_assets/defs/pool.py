"""Which runs wait for each other, because they can spend money."""

import dagster as dg

from recourse_assets.defs.last_good import config_in_use
from recourse_assets.errors import RecourseError

LABELLING_POOL = "labelling"
LABELLER_TAG = "dagster/partition/labeller"


def can_spend(run: dg.DagsterRun) -> bool:
    """Of a run that has a pooled op. In doubt, it can."""
    if labeller := run.tags.get(LABELLER_TAG):
        try:
            config, _ = config_in_use()
            return config.labeller(labeller).can_spend
        except RecourseError:
            return True
    match run.run_config:
        case {"ops": {"study": {"config": {"buy": buy}}}}:
            return bool(buy)
    # A study buys only when it is told to.
    return not (run.job_name == "run_study" or run.asset_selection == {dg.AssetKey("study")})
