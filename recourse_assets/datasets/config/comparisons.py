"""How synthetic recourses are drawn and paired."""

from pydantic import PositiveInt

from recourse_assets.datasets.config.base import Section


class ComparisonSettings(Section):
    """`[datasets.NAME.comparisons]`"""

    recourses: PositiveInt = 1332
