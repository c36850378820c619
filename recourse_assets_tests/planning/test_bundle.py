"""A bundle gives the answers of the planner that wrote it, or is refused."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier

import recourse_assets as ra
from recourse_assets_tests.builders import make_dataset
from recourse_assets_tests.datasets import lending
from recourse_assets_tests.planning.test_advice import answer, lending_planner, person, worked

POINTS = pd.DataFrame(
    {
        "feature": ["debt", "debt", "income", "income"],
        "bin": ["(-inf, 20)", "[20, inf)", "(-inf, 50)", "[50, inf)"],
        "points": [30, 0, 0, 25],
    }
)
LENIENCE = [0.0]


def own_function(people):
    return 1 / (1 + np.exp(people.debt / people.income - 0.5 - LENIENCE[0]))


def needs_both(people):
    return np.where((people.income > 120) & (people.debt > 120), 0.9, 0.1)


def plain(**settings):
    features = {name: lending.FEATURES[name] for name in ("income", "debt")}
    return make_dataset(lending.table(), features, **settings)


def read(path, name="manifest.json"):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read(name))


def assert_same_answers(planner, loaded, count=25):
    people = lending.table(count).to_dict("records")
    answers = [answer(planner.advise(one)) for one in people]
    assert any(each["plans"] for each in answers)
    assert [answer(loaded.advise(one)) for one in people] == answers


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    lending_planner().save(path := tmp_path_factory.mktemp("bundle") / "loans.bundle")
    return path


def test_a_whole_decision_survives(bundle):
    planner, loaded = lending_planner(), ra.Planner.load(bundle)
    assert_same_answers(planner, loaded)
    people = lending.table(30)
    pd.testing.assert_frame_equal(loaded.plans(people), planner.plans(people))
    assert not read(bundle)["runs_code"]


def test_it_names_the_same_decisive_blanks(tmp_path):
    """Only a high income with a high debt is approved, and no row of the table has both."""
    income = np.arange(200)
    table = pd.DataFrame({"income": income, "debt": 199 - income, "y": income % 2})
    data = make_dataset(table, {name: {"kind": "integer"} for name in ("income", "debt")})
    blank = pd.DataFrame({"income": [np.nan], "debt": [np.nan]})
    planner = ra.Planner(needs_both, data, ra.distance("l1", data))
    planner.save(path := tmp_path / "it.bundle")
    with pytest.warns(UserWarning, match="can run any code"):
        loaded = ra.Planner.load(path)
    for each in (planner, loaded):
        assert each.plans(blank).decisive_blanks.tolist() == ["income; debt"]


def test_a_version_follows_the_points_of_a_blank_that_no_row_has():
    data = plain(score="points", cutoff=40)
    assert data.X.debt.notna().all()

    def version(points):
        blank = pd.DataFrame({"feature": ["debt"], "bin": ["Missing"], "points": [points]})
        card = pd.concat([POINTS, blank], ignore_index=True)
        return ra.Planner(card, data, ra.distance("l1", data)).versions["model"]

    assert version(5) == version(5) != version(6)


def test_it_holds_no_row_of_the_table(bundle):
    held = read(bundle, "parts.json")["dataset"]["shuffled_rows"]
    real = lending_planner().data.reference.sample
    assert len(held) == len(real)
    assert not set(map(tuple, held)) & set(real)


@pytest.mark.parametrize("suffix", [".skops", ".cbm", ".csv", ".txt"])
def test_each_library_is_kept_without_a_pickle(suffix, tmp_path):
    data = plain(score="points", cutoff=40) if suffix == ".csv" else plain()
    if suffix == ".cbm":
        quiet = {"verbose": False, "allow_writing_files": False, "thread_count": 1}
        model = CatBoostClassifier(iterations=5, depth=2, **quiet).fit(data.X, data.y)
    elif suffix == ".csv":
        model = POINTS
    else:
        model = LGBMClassifier(n_estimators=9, verbose=-1).fit(data.X, data.y).booster_
    if suffix == ".txt":
        model.save_model(model := tmp_path / "own.txt")
    planner = ra.Planner(model, data, ra.distance("l1", data))
    planner.save(path := tmp_path / "it.bundle")
    assert (read(path)["model"], read(path)["runs_code"]) == (f"model{suffix}", False)
    assert_same_answers(planner, ra.Planner.load(path), 8)


def test_code_is_warned_of_and_refused_once_it_scores_otherwise(tmp_path, monkeypatch):
    data, path = plain(), tmp_path / "it.bundle"
    ra.Planner(own_function, data, ra.distance("l1", data)).save(path)
    with pytest.warns(UserWarning, match="can run any code"):
        loaded = ra.Planner.load(path)
    assert loaded.assess({"debt": 10, "income": 20}).score == 0.5
    monkeypatch.setitem(globals(), "LENIENCE", [0.01])
    with pytest.raises(ra.RecourseError, match=r"bundle: .* probes are"), pytest.warns(UserWarning):
        ra.Planner.load(path)


def test_filed_personal_rules_travel(tmp_path):
    (rules := tmp_path / "rules.csv").write_text("who,action.debt,max.wait\na,fixed,\nb,,4\n")
    planner = worked()
    config = planner.data.config
    plans = config.plans.model_copy(update={"overrides": rules})
    data = planner.data.with_rules(config=config.model_copy(update={"id": "who", "plans": plans}))
    ra.Planner(planner._model, data, planner._cost, favourable=1).save(tmp_path / "it.bundle")
    rules.unlink()
    loaded, one = ra.Planner.load(tmp_path / "it.bundle"), person(debt=1000, inquiries=4)
    statuses = [loaded.advise(one | {"who": who}).status for who in "abc"]
    assert statuses == ["impossible", "impossible", "optimal"]


def test_what_cannot_be_kept_is_refused(tmp_path):
    data, path = plain(), tmp_path / "it.bundle"
    with pytest.raises(ra.RecourseError, match="can't be saved"):
        ra.Planner(lambda X: own_function(X), data, ra.distance("l1", data)).save(path)
    with pytest.raises(ra.RecourseError, match="cost that is a function"):
        ra.Planner(own_function, data, lambda before, after: np.ones(len(before))).save(path)
    assert not path.exists()


def test_a_damaged_or_newer_file_is_refused(bundle, tmp_path):
    whole, path = bundle.read_bytes(), tmp_path / "it.bundle"
    for damaged in (whole[:-200], whole[:2000] + bytes(50) + whole[2050:], b""):
        path.write_bytes(damaged)
        with pytest.raises(ra.RecourseError, match="damaged"):
            ra.Planner.load(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("manifest.json", '{"format_version": 2}')
    with pytest.raises(ra.RecourseError, match=r"Upgrade recourse-assets.$"):
        ra.Planner.load(path)
