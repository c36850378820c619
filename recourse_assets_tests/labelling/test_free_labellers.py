import json
from dataclasses import replace

import pandas as pd
import pytest

from recourse_assets import RecourseError
from recourse_assets.comparisons.pair_files import write_pairs
from recourse_assets.comparisons.pairs import SIDES
from recourse_assets.config.labellers import FileLabeller
from recourse_assets.config.project import load_config
from recourse_assets.labelling.agreement import agreement
from recourse_assets.labelling.labellers import buy_labels, estimate, read_labels
from recourse_assets_tests.builders import make_dataset


def built_in(name, data, pairs=None):
    return read_labels(name, load_config().labeller(name), data, pairs, None)


def from_file(path, data):
    return read_labels("people", FileLabeller(kind="file", path=path), data, None, None)


def test_a_distance_calls_the_longer_step_harder_and_equal_steps_a_tie():
    data = make_dataset(
        pd.DataFrame({"x": [0, 1.0] * 20, "y": [0, 1] * 20}), {"x": {"kind": "real"}}
    )
    rows = [(0, 0.5, 0, 0.2), (0.5, 0.4, 0.1, 0.9), (0.1, 0.3, 0.7, 0.9)]
    pairs = pd.DataFrame(rows, columns=[f"{name}.x" for name in SIDES], index=[9, 3, 5])
    assert list(built_in("l1", data, pairs).pairs["harder"]) == ["a", "b", "tie"]


@pytest.mark.parametrize("name", ["l0", "l1", "l2", "mad", "combo", "cdf"])
def test_every_distance_labels_every_pair_for_free(data, pairs, name):
    labels, labeller = built_in(name, data, pairs), load_config().labeller(name)
    assert set(labels.pairs["harder"]) == {"a", "b", "tie"}
    assert (labels.pairs["harder"][pairs["kind"] == "context"] == "tie").all()
    assert buy_labels(name, labeller, data, pairs, None).requests == 0
    assert estimate(name, labeller, data, pairs, None).dollars == 0


def test_recorded_labels_exist_for_bundled_tables_only(german, data):
    labels = built_in("recorded-llm", german)
    assert json.loads(json.dumps(labels.stats))["labelled"] == 2400
    assert "no file made.csv.gz" in built_in("recorded-llm", data).skipped
    assert "other features" in built_in("recorded-llm", replace(data, name="german")).skipped


@pytest.mark.parametrize("path", ["lables.csv", "lables/{dataset}.csv"])
def test_a_mistyped_path_is_an_error(data, path):
    with pytest.raises(RecourseError, match=r"Correct path in \[labellers.people\]"):
        from_file(path, data)


def test_peoples_labels_come_back_and_match_their_pairs(data, pairs):
    teacher = built_in("l1", data, pairs).pairs
    write_pairs(pairs, data, "made.csv")
    assert "has been labelled yet" in from_file("{dataset}.csv", data).skipped
    sheet = pd.read_csv("made.csv", dtype=str).drop(columns="harder")
    answers = teacher["harder"].str.upper().head(100)
    sheet.assign(**{"harder.kim": answers, "harder.lee": answers}).to_csv("made.csv", index=False)
    labels = from_file("{dataset}.csv", data)
    assert [labels.stats[key] for key in ("labelled", "raters", "fleiss_kappa")] == [200, 2, 1]
    assert vars(agreement(labels.pairs, teacher)) == {"pairs": 100, "share": 1, "kappa": 1}
