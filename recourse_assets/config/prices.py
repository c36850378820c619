"""Whether stated prices suit a dataset, as far as its config can tell."""

from collections.abc import Mapping

from recourse_assets.config.dataset import DatasetConfig
from recourse_assets.formulas.parsing import Formula, suggestion

STEP, DESTINATION = "step", "to"
"""What a price may read besides the person's start."""


def misfits(prices: Mapping[str, Formula], dataset: DatasetConfig) -> list[str]:
    """A sentence for each name that the dataset lacks, and one for all that lack a price."""
    features = dataset.features_and_actions
    readable = [STEP, DESTINATION, *dataset.features, *dataset.derived]
    faults = []
    for name, price in prices.items():
        if name in dataset.derived:
            faults.append(f"{name!r} is derived, so price the features that it reads instead.")
        elif name not in features:
            faults.append(f"There is no feature or action {name!r}. {suggestion(name, features)}")
            continue
        for read in (read for read in price.names if read not in readable):
            if read in dataset.actions:
                hint = "an action, which always starts at 0. Write `step` for how much is taken."
            else:
                hint = f"which is not known. {suggestion(read, readable)}"
            faults.append(f"The price of {name!r} reads {read!r}, {hint}")
    if unpriced := [
        n for n, spec in features.items() if spec.action != "fixed" and n not in prices
    ]:
        faults.append(
            f"There is no price for {', '.join(map(repr, unpriced))}, which a plan may change. "
            'Add one, or set action = "fixed".'
        )
    return faults


def why_unfit(
    labeller: str, prices: Mapping[str, Formula], name: str, dataset: DatasetConfig
) -> str | None:
    faults = misfits(prices, dataset)
    return f"The prices of {labeller} don't fit {name}. {faults[0]}" if faults else None


def closest_datasets(
    prices: Mapping[str, Formula], datasets: Mapping[str, DatasetConfig]
) -> list[str]:
    """Those that the prices fit or, if none, those for which they seem to have been written."""
    distances = {
        name: (len(prices.keys() - dataset.features_and_actions), len(misfits(prices, dataset)))
        for name, dataset in datasets.items()
    }
    return [name for name, distance in distances.items() if distance == min(distances.values())]
