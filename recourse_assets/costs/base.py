"""What the rest of the product may ask of a cost."""

from collections.abc import Callable
from typing import Any, Protocol, runtime_checkable

import pandas as pd
from numpy.typing import NDArray

from recourse_assets.arrays import Floats
from recourse_assets.datasets.encoding import Encoded

PriceList = Callable[[str, NDArray[Any]], Floats]
"""`prices(feature, destinations)`: what each of n people pays to move that one feature to each
of k values, as an (n, k) array. The values are readable ones (numbers, or the names of levels),
in an array of shape (k,); numbers may also come as (n, k), one row a person. Staying costs 0,
and so does any move of a blank."""


class Cost(Protocol):
    def __call__(self, before: pd.DataFrame, after: pd.DataFrame) -> Floats:
        """One cost a row, for two frames like `Dataset.X` that are matched by position."""


@runtime_checkable
class AdditiveCost(Cost, Protocol):
    """A sum of one term a feature, which never falls as the step grows. Search is exact on it."""

    def price_list(self, people: pd.DataFrame | Encoded) -> PriceList: ...
