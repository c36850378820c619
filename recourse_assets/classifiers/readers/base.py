"""What a reader tells the rest of the package about its library's models."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from recourse_assets.classifiers.forms import Form
from recourse_assets.classifiers.structure import Bins, Categories, Structure, Unreadable
from recourse_assets.config.features import Feature
from recourse_assets.datasets.dataset import Dataset


@dataclass(frozen=True)
class Intake:
    """How a final estimator takes its columns. The defaults suit one of which nothing is known."""

    only_numbers: bool = False
    """Whether every column that it doesn't take as categories must hold numbers."""
    categories: Categories = field(default_factory=dict)
    """The columns that it takes as categories."""
    unnamed_categories: frozenset[int] = frozenset()
    """Columns that it may take as categories without having recorded their names."""
    wants_categoricals: bool = False
    """Whether a frame must hold `categories` as pandas categoricals, in the model's order."""
    takes_codes_for_numbers: bool = False
    """Whether, given a categorical where it was fitted on numbers, it silently reads the codes."""
    prefers_array: bool = False
    """Whether plain numbers are better given as an array, though it was fitted on a frame."""


class Reader:
    """One library's quirks. The defaults describe an opaque model with scikit-learn's interface.

    A reader imports its library only once it has one of its models or files in hand.
    """

    suffixes: tuple[str, ...] = ()
    """Of the library's own files."""
    trusted_types: tuple[str, ...] = ()
    """What its models hold beyond the types that skops trusts by itself."""
    can_be_hashed: bool = True
    """Whether a model's pickle changes whenever its scores do, so that its reading can be kept."""

    def opens(self, path: Path) -> bool:
        """Whether a file or folder, which may not exist, is for `load`."""
        return path.suffix.lower() in self.suffixes

    def load(self, path: Path, data: Dataset) -> Any:
        """The saved model, as it would be in memory."""
        raise NotImplementedError

    def save(self, model: Any, stem: Path) -> Path:
        """Writes the library's own file, for a model that skops can't be trusted with."""
        raise NotImplementedError

    def recognises(self, model: Any) -> bool:
        """Whether a model is the library's, or is what `adapt` made of one."""
        return False

    def adapt(self, model: Any, data: Dataset) -> Any:
        """The model with scikit-learn's interface. One that has it is returned as it is.

        That is `predict_proba` and `classes_` for a probability and `predict` for other scores,
        with `feature_names_in_`, or with `n_features_in_` if it takes an array.
        """
        return model

    def for_arrays(self, model: Any) -> Any:
        """A quicker stand-in that takes a float array, with each category as its code; or None."""
        return None

    def column_names(self, model: Any) -> Sequence[str] | None:
        """Of the frame that a model or a step was fitted on."""
        return getattr(model, "feature_names_in_", None)

    def column_count(self, model: Any) -> int | None:
        """Of the array that a model or a step was fitted on."""
        return getattr(model, "n_features_in_", None)

    def stored_name(self, column: str) -> str:
        """What the library makes of a column's name."""
        return column

    def made_up(self, names: Sequence[str]) -> bool:
        """Whether these are the names that the library gives to an array's columns."""
        return False

    def intake(self, estimator: Any, columns: Sequence[Feature | None]) -> Intake:
        """`columns` has the feature of each column that no step has changed, else None."""
        return Intake()

    def bins(self, step: Any, names: Sequence[str]) -> Sequence[Bins]:
        """One for each column that a step of preprocessing puts out, given its input's `names`."""
        raise Unreadable(f"the step {type(step).__name__} is not one that can be read")

    def structure(self, estimator: Any) -> Structure:
        """Of a regressor's prediction, or of the probability of a classifier's second class."""
        raise Unreadable(f"{type(estimator).__name__} is not a kind of model that can be read")

    def margin_per_decision(self, estimator: Any) -> float:
        """The structure's margin where `decision_function`, which a calibrator reads, gives 1."""
        return 1.0

    def threshold(self, estimator: Any) -> float | None:
        """The second class's probability at which `predict` changes, if the user has set one."""
        return None

    def doubts(self, estimator: Any, form: Form | None, data: Dataset) -> Iterable[str]:
        """Warnings that it may score otherwise than in production.

        `form` is None unless the estimator is the whole model, and has been read.
        """
        return ()
