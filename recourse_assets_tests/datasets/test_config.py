from pathlib import Path
from typing import get_args

import pytest

from recourse_assets import RecourseError
from recourse_assets.config.labellers import Labeller
from recourse_assets.config.project import load_config

pytestmark = pytest.mark.quick

LOANS = """\
[datasets.loans]
path = "loans.csv"
target = "BAD"
favourable = 0
{}
[datasets.loans.features."a.b"]
kind = "integer"
"""


def written(text, name="recourse.toml"):
    path = Path(name).absolute()
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def test_the_argument_comes_before_the_variable_and_that_before_the_folder(monkeypatch):
    assert load_config().path is None
    here, named, given = (written("", name) for name in ("recourse.toml", "b.toml", "c.toml"))
    assert load_config().path == here
    monkeypatch.setenv("RECOURSE_CONFIG", str(named))
    assert (load_config().path, load_config(given).path) == (named, given)


def test_paths_are_relative_to_the_config():
    path = written(LOANS.format(""), "elsewhere/recourse.toml")
    assert load_config(path).dataset("loans").path == path.parent / "loans.csv"


def test_an_entry_without_a_path_adjusts_the_built_in():
    built_in = load_config().dataset("german")
    written("[datasets.german.features.duration]\nmax_step = 6")
    adjusted = load_config().dataset("german")
    duration = built_in.features["duration"].model_copy(update={"max_step": 6})
    assert adjusted.features == built_in.features | {"duration": duration}
    assert (adjusted.path, adjusted.experts) == (built_in.path, built_in.experts)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("cutof = 0.4", "datasets.loans.cutof: unknown key; did you mean cutoff?"),
        ("max_step = 1", "datasets.loans.max_step: this key belongs under another [heading]"),
        ("cutoff = 2", "datasets.loans: cutoff must lie between 0 and 1, unless"),
        ("missing = -9", "datasets.loans.missing: should be a list"),
        ("missing = { c = [1] }", "missing names 'c'"),
        ("favourable_class = [1]", "favourable_class: should be one number, or one text"),
        ("group = {}", "datasets.loans.group.column: this key is required"),
        ('features."c.d" = { kind = "int" }', 'datasets.loans.features."c.d".kind: should be'),
        ('format.encoding = "klingon"', "unknown encoding 'klingon'"),
        ("cutoff = ", "not valid TOML"),
    ],
)
def test_a_fault_is_named_once_with_its_place(line, message):
    with pytest.raises(RecourseError) as caught:
        load_config(written(LOANS.format(line)))
    assert message in str(caught.value)
    assert len(str(caught.value).splitlines()) <= 2


def test_too_many_features_are_refused():
    features = "\n".join(f'features.f{number} = {{ kind = "real" }}' for number in range(500))
    with pytest.raises(RecourseError, match="at most 500"):
        load_config(written(LOANS.format(features)))


def test_every_kind_of_labeller_says_for_itself_whether_it_can_spend():
    for kind in get_args(get_args(Labeller)[0]):
        assert kind.can_spend is ("max_usd" in kind.model_fields)
