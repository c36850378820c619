from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from recourse_assets import RecourseError
from recourse_assets.comparisons.pairs import side
from recourse_assets.comparisons.synthetic import synthetic_recourses
from recourse_assets.config.comparisons import ComparisonSettings
from recourse_assets.datasets.encoding import encode
from recourse_assets_tests.builders import make_dataset
from recourse_assets_tests.comparisons.mixed_table import every_kind


def ends(recourses, data):
    return (encode(side(recourses, end), data.reference.columns) for end in ("from", "to"))


def with_config(data, **changes):
    return replace(data, config=data.config.model_copy(update=changes))


def test_recourses_are_distinct_real_changes_within_the_table():
    data = every_kind()
    recourses = synthetic_recourses(data)
    before, after = ends(recourses, data)
    assert len(recourses) == 1332
    assert not recourses.filter(regex=r"^(from|to)\.").duplicated().any()
    assert (np.isnan(before) == np.isnan(after)).all()
    assert np.isnan(before).any()
    moved = np.nan_to_num(after - before) != 0
    assert moved.any(axis=1).all()
    for i, (name, column) in enumerate(data.reference.columns.items()):
        assert moved[:, i].any() == (name != "constant")
        assert column.low <= np.nanmin(after[:, i]) <= np.nanmax(after[:, i]) <= column.high
        assert column.kind == "real" or not np.nansum(after[:, i] % 1)


def test_one_feature_changes_four_times_in_five(german):
    data = with_config(german, comparisons=ComparisonSettings(recourses=8000))
    before, after = ends(synthetic_recourses(data).drop_duplicates("family"), data)
    shares = np.bincount((before != after).sum(axis=1))[1:] / len(before)
    assert shares == pytest.approx([0.8, 0.1, 0.05, 0.05], abs=0.03)


def test_synthetic_limits_the_direction_and_fixed_does_not(adult):
    recourses = synthetic_recourses(adult)
    steps = side(recourses, "to") - side(recourses, "from")
    assert steps["age"].min() == 0 < steps["age"].max()
    assert set(steps["is_male"]) == {-1, 0, 1}


def test_more_recourses_extend_the_list(german):
    fewer = synthetic_recourses(with_config(german, comparisons=ComparisonSettings(recourses=301)))
    pd.testing.assert_frame_equal(fewer, synthetic_recourses(german).head(301))


def test_only_the_reference_and_the_seed_matter(german):
    rules = {"action": "fixed", "range": (0, 1), "max_step": 1, "moves": None}
    features = {name: spec.model_copy(update=rules) for name, spec in german.features.items()}
    other = replace(german, features=features, X=german.X.head(5))
    assert synthetic_recourses(other).equals(synthetic_recourses(german))
    assert not synthetic_recourses(with_config(german, seed=1)).equals(synthetic_recourses(german))


def test_two_binary_features_give_all_twelve_changes():
    table = pd.DataFrame({"p": [0, 0, 1, 1] * 20, "q": [0, 1] * 40, "y": [0, 1, 1, 1] * 20})
    data = make_dataset(table, {"p": {"kind": "binary"}, "q": {"kind": "binary"}})
    assert len(synthetic_recourses(data)) == 4 * 3


def test_a_table_with_nothing_to_compare_is_refused():
    table = pd.DataFrame({"p": [0, 1] * 40, "y": [0, 1] * 40})
    with pytest.raises(RecourseError, match="nothing to compare"):
        synthetic_recourses(make_dataset(table, {"p": {"kind": "binary", "synthetic": "up"}}))
