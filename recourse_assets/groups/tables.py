"""The figures by group that the `fairness_allocation` asset stores."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from recourse_assets.arrays import Floats, Mask
from recourse_assets.groups.attributes import Attribute
from recourse_assets.groups.estimates import medians, rates, regressed_rates


def by_group(attribute: Attribute, **columns: object) -> pd.DataFrame:
    """A row a group, which says whether it is `counted` and names the `reference`."""
    return pd.DataFrame(
        {
            "attribute": attribute.name,
            "group": list(map(str, attribute.labels)),
            "reference": str(attribute.labels[attribute.reference]),
            "counted": attribute.counted,
            **columns,
        }
    )


def group_figures(
    attributes: Sequence[Attribute], approved: Mask, has_plan: Mask, costs: Mapping[str, Floats]
) -> pd.DataFrame:
    """A row for each `measure` of each group, with the `people` that it rests on.

    The measures are "approved", "no_plan", the median of each of `costs` and, for an attribute
    that is given by chances, "approved_by_regression".
    """
    everyone, parts = np.ones(len(approved), bool), []
    for attribute in attributes:
        found = {
            "approved": (everyone, rates(attribute, approved, everyone)),
            "no_plan": (~approved, rates(attribute, ~has_plan, ~approved)),
            **{name: (np.isfinite(cost), medians(attribute, cost)) for name, cost in costs.items()},
        }
        if not attribute.is_known:
            found["approved_by_regression"] = everyone, regressed_rates(attribute, approved)
        parts += [
            by_group(attribute, measure=name, people=attribute.totals(among), **figure._asdict())
            for name, (among, figure) in found.items()
        ]
    return pd.concat(parts, ignore_index=True)


def group_hurdles(
    attributes: Sequence[Attribute], approved: Mask, hurdles: pd.DataFrame, meets: pd.DataFrame
) -> pd.DataFrame:
    """A row for each hurdle and group: the `people` whom it concerns, and the `gap` without it.

    `meets` has a row for each of the declined and a column for each row of `hurdles`. Only an
    easing has a `gap`, and `total` counts everyone once.
    """
    parts, concerned = [], np.zeros((len(hurdles), len(approved)), bool)
    concerned[:, ~approved] = meets.to_numpy(bool).T
    eases = hurdles["kind"].eq("eased").to_numpy()[:, None]
    for attribute in attributes:
        pairs = hurdles.assign(total=concerned.sum(axis=1)).merge(by_group(attribute), how="cross")
        people = np.array([attribute.totals(each) for each in concerned])
        gaps = np.array([attribute.gaps(approved | each) for each in concerned])
        parts.append(pairs.assign(people=people.ravel(), gap=np.where(eases, gaps, np.nan).ravel()))
    return pd.concat(parts, ignore_index=True)
