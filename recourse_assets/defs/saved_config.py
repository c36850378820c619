"""A code location with no assets. It fails to load while the saved config has a mistake.

That puts the error in the UI, while the assets' own location carries on.
"""

import dagster as dg

from recourse_assets.defs.last_good import config_in_use
from recourse_assets.errors import RecourseError

_, _mistake = config_in_use()
if _mistake:
    raise RecourseError(_mistake)

defs = dg.Definitions()
