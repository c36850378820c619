import numpy as np
import pandas as pd
import pytest

from recourse_assets import RecourseError
from recourse_assets.datasets.loading import population, read_people, with_reference
from recourse_assets_tests.builders import make_dataset
from recourse_assets_tests.datasets.loans import CLEAN, FEATURES, load, load_column, noted, saved

pytestmark = pytest.mark.quick


def test_the_bundled_tables_have_their_published_sizes_and_gaps(german, heloc):
    rates = german.y.groupby(german.group).mean()
    assert (len(german.X), german.y.sum(), len(heloc.X)) == (1000, 700, 7431)
    assert rates["male"] - rates["female"] == pytest.approx(0.0748, abs=5e-5)


def test_rows_stay_on_their_side_of_the_split_as_the_table_grows():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.integers(0, 500, 3000), "y": rng.integers(0, 2, 3000)})
    grown = pd.concat([table, pd.DataFrame({"x": [np.nan, 3], "y": [0, 1]})])
    before, after = (make_dataset(rows, {"x": {"kind": "integer"}}) for rows in (table, grown))
    assert before.holdout.equals(after.holdout[:3000])
    assert before.holdout.mean() == pytest.approx(0.3, abs=0.03)


def test_a_row_without_an_outcome_is_left_out_and_noted():
    data = load(CLEAN.replace("female,bad", "female,"))
    assert list(data.ids) == ["007", "009", "010"]
    assert list(data.X.index) == [0, 1, 2]
    assert noted(data, "left out 1 row (line 3) with no value for 'outcome'")


@pytest.mark.parametrize(
    ("good", "bad", "favourable"),
    [("0", "1", 0), ("0.0", "1.0", 0), ("Yes", "No", 1), ("TRUE", "FALSE", True), ("a.", "b", "A")],
)
def test_the_favourable_outcome_is_found_in_any_spelling(good, bad, favourable):
    text = CLEAN.replace("good", good).replace("bad", bad)
    assert list(load(text, favourable=favourable).y) == [1, 0, 1, 0]


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        (CLEAN.replace("bad", "good"), {}, "is 'good' in every row"),
        (CLEAN, {"favourable": "fine"}, "never holds 'fine', only 'bad', 'good'"),
        (CLEAN, {"group": {"column": "sex", "advantaged": "men"}}, "one of 'female', 'male'"),
        (CLEAN, {"missing": {"job": ["office", "sales"]}}, "'job' is blank in every row"),
    ],
)
def test_a_table_that_cannot_be_used_says_why(text, settings, message):
    with pytest.raises(RecourseError, match=message):
        load(text, **settings)


def test_missing_codes_hold_everywhere_or_in_one_column():
    text = CLEAN.replace("1.5", "-40.0")
    assert load(text, missing=[-40, "sales"]).X.isna().sum().tolist() == [1, 2, 2, 0]
    assert load(text, missing={"income": [-40]}).X.isna().sum().tolist() == [1, 1, 1, 0]


def test_levels_are_declared_or_alphabetical_whatever_the_order_of_rows():
    for cells in (["b", "C", "a"], ["C", "a", "b"]):
        assert load_column("category", cells).features["x"].levels == ("a", "b", "C")
    declared = load_column({"kind": "category", "levels": ["NA", "a", "A"]}, ["A", "NA", "a", "z"])
    assert list(declared.X["x"]) == ["A", "NA", "a", "z"]
    assert noted(declared, "held 'z', added to its `levels`")
    with pytest.raises(RecourseError, match="line 3, column 'x': 'mid' is not among the levels"):
        load_column({"kind": "ordinal", "levels": ["low", "high"]}, ["LOW", "mid"])


def test_a_declared_range_limits_plans_but_not_the_reference():
    data = load(features=FEATURES | {"income": {"kind": "integer", "range": [0, 50]}})
    assert data.features["income"].range == (0, 50)
    assert data.features["ratio"].range == (0.125, 1.5)
    assert (data.reference.columns["income"].low, data.reference.columns["income"].high) == (
        -40,
        2500000,
    )


def test_a_constant_column_and_a_tiny_table_are_noted():
    data = load_column("integer", [5, 5, 5])
    assert noted(data, "'x' is 5 in every row")
    assert noted(data, "only 3 rows")


def test_people_without_a_group_get_one_and_groups_can_be_pooled():
    text = CLEAN.replace("female,bad", ",bad")
    assert list(load(text).group) == ["male", "unknown", "female", "male"]
    pooled = load(text, group={"column": "sex", "advantaged": "MALE", "others": "rest"})
    assert (list(pooled.group), pooled.advantaged) == (["male", "rest", "rest", "male"], "male")


def test_applicants_carry_their_details_and_keep_a_new_level():
    today = (
        "Job;Ref;ratio;owner;income;sex;help\nPilot;0001;0,5;y;9;FEMALE;1.200\nsales;02;;n;8;male;"
    )
    data = load(applicants=saved(today, "today.csv"), allocation={"cost_column": "help"})
    people = population(data)
    assert list(people.ids) == ["0001", "02"]
    assert list(people.X["job"]) == ["Pilot", "Sales"]
    assert list(people.group) == ["female", "male"]
    np.testing.assert_array_equal(people.money, [1200, np.nan])
    assert noted(people, "1 row (line 2) of 'job' held 'Pilot', which the table never has")


def test_a_people_file_needs_only_the_features():
    data = load()
    people = read_people(saved("income,ratio,job,owner\n1,2,Sales,0", "people.csv"), data)
    assert (people.ids, people.group, len(people.X)) == (None, None, 1)
    assert read_people(saved("income,ratio,job,owner\n", "nobody.csv"), data).X.empty


def test_the_population_is_the_holdout_or_everyone(german):
    assert population(german).X.index.equals(german.X.index[german.holdout])
    assert len(population(load()).X) == 4


def test_a_frozen_reference_keeps_the_positions_of_its_levels():
    frozen = load().reference
    data = with_reference(load(CLEAN.replace("Sales", "Actor")), frozen)
    assert data.features["job"].levels == ("Office", "Sales", "Actor")
    assert list(data.X["job"].cat.codes) == [0, 2, 0, -1]
    with pytest.raises(RecourseError, match=r"'income'.*recourse resample"):
        with_reference(load(features=FEATURES | {"income": {"kind": "real"}}), frozen)


def test_a_note_names_the_most_affected_columns_and_sums_the_rest():
    table = pd.DataFrame({f"x{n}": [np.nan] * n + list(range(10 - n)) for n in range(1, 8)})
    data = make_dataset(table.assign(y=[0, 1] * 5), {name: {"kind": "real"} for name in table})
    assert noted(data, "blanks in x7 (7 rows), x6 (6 rows)")
    assert noted(data, "x3 (3 rows), and 2 more columns (3 cells).")
