"""`ra.dataset`: a frame and keywords in place of a file and a config."""

import pandas as pd
import polars as pl
import pytest

import recourse_assets as ra
from recourse_assets.datasets.loading import read_dataset
from recourse_assets_tests.datasets.lending import lending, table


def test_pandas_polars_and_a_file_give_the_same_dataset(tmp_path):
    people = table().astype({"debt": float})
    people.loc[3, "debt"] = None
    data = lending(people)
    people.to_csv(tmp_path / "loans.csv", index=False)
    from_file = read_dataset(
        "made", data.config.model_copy(update={"path": tmp_path / "loans.csv"})
    )
    for other in (from_file, lending(pl.read_csv(tmp_path / "loans.csv"))):
        pd.testing.assert_frame_equal(other.X, data.X)
        assert other.holdout.equals(data.holdout)
        assert other.reference.model_dump() == data.reference.model_dump()


@pytest.mark.parametrize("labels", [[f"L{row}" for row in range(400)], [7, 3] * 200])
def test_rows_keep_the_callers_index(labels):
    people = table().assign(y=lambda t: t.y.mask(t.index == 2), ref=range(400)).set_axis(labels)
    untouched = people.copy()
    data = lending(people, id="ref", group={"column": "term"})
    kept = people[people.y.notna()]
    for part in (data.X, data.y, data.holdout, data.ids, data.group):
        assert part.index.equals(kept.index)
    assert data.X.income.equals(kept.income)
    assert len(data.people(data.holdout).X) == data.holdout.sum()
    pd.testing.assert_frame_equal(people, untouched)


def test_features_that_are_left_out_are_guessed():
    people = table().assign(ratio=lambda t: t.debt / t.income, ref=range(400, 0, -1))
    data = ra.dataset(people, target="y", favourable=1, id="ref", cutoff=0.6)
    assert list(data.X) == ["income", "debt", "term", "clear", "age", "home", "ratio"]
    assert (data.config.unreviewed, data.config.cutoff, list(data.derived)) == (
        True,
        0.6,
        ["ratio"],
    )


def test_a_fault_names_the_keyword_or_the_row():
    with pytest.raises(ra.RecourseError, match=r"dataset\(\):\n  cutof: .* did you mean cutoff"):
        lending(cutof=0.6)
    people = table().astype({"debt": object}).set_axis(range(100, 500))
    people.loc[103, "debt"] = "lots"
    with pytest.raises(ra.RecourseError, match=r"^frame, row 103, column 'debt': 'lots'"):
        lending(people)
    with pytest.raises(ra.RecourseError, match="`frame` is a str"):
        lending("loans.csv")
    with pytest.raises(ra.RecourseError, match="Remove `path`"):
        lending(path="loans.csv")


def test_a_column_of_lists_is_no_guessed_feature():
    people = pl.from_pandas(table()).with_columns(tags=pl.concat_list("term", "age"))
    assert "tags" not in ra.dataset(people, target="y", favourable=1).features
