"""The columns of a model that doesn't name them."""

from recourse_assets.config.dataset import DatasetConfig
from recourse_assets.datasets.spelling import listed
from recourse_assets.errors import RecourseError

Layout = tuple[str, ...]


def layouts(config: DatasetConfig) -> dict[Layout, Layout]:
    """Each list of columns that such a model may take, likeliest first, with what it reads."""
    choices = [config.inputs] if config.inputs else [(*config.features, *config.derived)]
    choices += [] if config.inputs else [tuple(config.features)]
    dummies = {name: feature.columns.values() for name, feature in config.features.items()}
    spread = {
        tuple(column for name in names for column in dummies.get(name) or [name]): names
        for names in choices
    }
    return spread | {names: names for names in choices}


def layout_of(width: int | None, config: DatasetConfig) -> Layout:
    """The one way to make up `width` columns, or the likeliest if the model doesn't say."""
    choices = layouts(config)
    fitting = [layout for layout in choices if width in (None, len(layout))]
    if width is None or len({choices[layout] for layout in fitting}) == 1:
        return fitting[0]
    ways = "; or ".join(f"{len(layout)}: {listed(layout, 12)}" for layout in choices)
    raise RecourseError(
        f"The classifier was fitted on {width} unnamed columns, which "
        f"{'could be more than one' if fitting else 'is none'} of the dataset's choices ({ways}). "
        "Fit it on a DataFrame, or list what it reads, in its order, as `inputs`."
    )
