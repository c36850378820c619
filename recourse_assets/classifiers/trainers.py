"""The two classifiers that can be trained here, as ordinary scikit-learn pipelines."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import Bounds, minimize
from scipy.special import expit
from sklearn.compose import ColumnTransformer
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from threadpoolctl import threadpool_limits

from recourse_assets.arrays import Floats, Ints
from recourse_assets.classifiers.directions import helpful_direction
from recourse_assets.config.features import Feature
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.errors import RecourseError

Features = Mapping[str, Feature]


def train_classifier(
    data: Dataset, rows: ArrayLike | None = None, kind: str | None = None, seed: int | None = None
) -> Any:
    """A scikit-learn Pipeline fitted to `data.y` at the positions `rows` (default: not held out).

    It reads the config's `inputs`. Its score never falls as an `up` input rises or a `down` one
    falls; `helpful_direction` says which way a derived value counts.
    """
    kind = kind or str(data.config.classifier)
    if kind not in TRAINERS:
        raise RecourseError(f"Can't train a {kind!r} classifier. Use {' or '.join(TRAINERS)}.")
    if data.config.score != "probability":
        raise RecourseError(
            f"A classifier trained here gives a probability, but {data.name!r} has score = "
            f'"{data.config.score}". Set `classifier` to the file of your own model, or remove '
            "`score` and give a cutoff between 0 and 1."
        )
    positions = np.flatnonzero(~data.holdout) if rows is None else np.asarray(rows)
    inputs = {
        name: feature.model_copy(update={"action": helpful_direction(data, name)})
        for name, feature in data.with_derived.features.items()
        if name in (data.config.inputs or data.X)
    }
    X, y = data.X[list(inputs)].iloc[positions], data.y.iloc[positions]
    if y.nunique() < 2:
        raise RecourseError(
            f"{data.config.table_source}: the {len(y):,} training rows don't hold both outcomes, "
            "so no classifier can be trained. Add rows, lower `holdout`, or name a saved "
            "`classifier`."
        )
    # Sums on one thread have one order, so that a fit is the same on any number of cores.
    with threadpool_limits(1, "blas"):
        return TRAINERS[kind](X, y, inputs, data.config.seed if seed is None else seed)


def train_logistic(X: pd.DataFrame, y: pd.Series, features: Features, seed: int) -> Pipeline:
    coded = {name: feature for name, feature in features.items() if feature.special}
    columns = _columns({n: f for n, f in features.items() if n not in coded}, fill_blanks=True)
    columns.transformers += [
        (f"coded{place}", _amount_and_codes(X[name], feature), [name])
        for place, (name, feature) in enumerate(coded.items())
    ]
    matrix = columns.fit_transform(X)
    model = LogisticRegression(max_iter=1000, random_state=seed).fit(matrix, y)
    signs = _signs(columns, features, matrix.shape[1])
    if (model.coef_[0] * signs < 0).any():
        weights = _refit_with_signs(matrix, y.to_numpy(dtype=float), signs)
        model.coef_, model.intercept_ = weights[None, :-1], weights[-1:]
    return Pipeline([("columns", columns), ("model", model)])


def train_xgboost(X: pd.DataFrame, y: pd.Series, features: Features, seed: int) -> Pipeline:
    from xgboost import XGBClassifier

    columns = _columns(features, fill_blanks=False)
    matrix = columns.fit_transform(X)
    signs = tuple(_signs(columns, features, matrix.shape[1]).tolist())
    model = XGBClassifier(
        n_estimators=100, max_depth=4, monotone_constraints=signs, random_state=seed
    )
    return Pipeline([("columns", columns), ("model", model.fit(matrix, y))])


TRAINERS = {"logistic": train_logistic, "xgboost": train_xgboost}


def _blocks(features: Features) -> dict[str, list[str]]:
    return {
        "numbers": [name for name, feature in features.items() if not feature.has_levels],
        "ordinals": [name for name, feature in features.items() if feature.kind == "ordinal"],
        "categories": [name for name, feature in features.items() if feature.kind == "category"],
    }


def _columns(features: Features, *, fill_blanks: bool) -> ColumnTransformer:
    """A level that the table never had is treated like a blank."""
    blocks = _blocks(features)

    def levels(block: str) -> list[list[str]]:
        return [list(features[name].levels) for name in blocks[block]]

    def filling() -> list[Any]:
        # That a value is blank often says more than the value would, so it gets its own weight.
        imputer = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
        return [imputer, StandardScaler()]

    ranks = OrdinalEncoder(
        categories=levels("ordinals"), handle_unknown="use_encoded_value", unknown_value=np.nan
    )
    steps = {
        "numbers": make_pipeline(*filling()) if fill_blanks else "passthrough",
        "ordinals": make_pipeline(ranks, *filling()) if fill_blanks else ranks,
        "categories": OneHotEncoder(
            categories=levels("categories"), handle_unknown="ignore", sparse_output=False
        ),
    }
    return ColumnTransformer(
        [(block, steps[block], names) for block, names in blocks.items() if names]
    )


def _amount_and_codes(values: pd.Series, feature: Feature) -> Pipeline:
    """Like a blank, a special code counts as the median amount and gets its own weight."""
    amounts = values[~values.isin(feature.special)].dropna()
    usual = float(amounts.quantile(interpolation="lower")) if len(amounts) else 0.0

    def filling(code: float) -> SimpleImputer:
        return SimpleImputer(
            missing_values=code, strategy="constant", fill_value=usual, keep_empty_features=True
        )

    def flag(code: float) -> MissingIndicator:
        return MissingIndicator(missing_values=code, features="all")

    amount = make_pipeline(*map(filling, (np.nan, *feature.special)))
    flags = (make_pipeline(filling(np.nan), flag(code)) for code in feature.special)
    as_floats = StandardScaler(with_mean=False, with_std=False)  # Imputers keep integers whole.
    return make_pipeline(as_floats, make_union(amount, flag(np.nan), *flags), StandardScaler())


def _signs(columns: ColumnTransformer, features: Features, width: int) -> Ints:
    """For each column of the matrix: 1 if the score must rise with it, -1 if fall, else 0."""
    signs = np.zeros(width, dtype=np.int64)
    for block, _, names in columns.transformers:
        if block != "categories":
            start = columns.output_indices_[block].start
            signs[start : start + len(names)] = [
                {"up": 1, "down": -1}.get(features[name].action, 0) for name in names
            ]
    return signs


def _refit_with_signs(matrix: Floats, y: Floats, signs: Ints) -> Floats:
    """The weights, then the intercept, that minimise scikit-learn's loss with the given signs."""

    def loss(point: Floats) -> tuple[float, Floats]:
        weights = point[:-1]
        logits = matrix @ weights + point[-1]
        errors = expit(logits) - y
        value = (np.logaddexp(0, logits) - y * logits).sum() + weights @ weights / 2
        return value / len(y), np.append(errors @ matrix + weights, errors.sum()) / len(y)

    signs = np.append(signs, 0)
    bounds = Bounds(np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf))
    fit = minimize(loss, np.zeros(len(signs)), jac=True, method="L-BFGS-B", bounds=bounds)
    if not fit.success:
        raise RuntimeError(f"The logistic regression did not converge: {fit.message}")
    return fit.x
