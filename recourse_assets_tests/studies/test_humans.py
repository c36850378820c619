"""Every answer here is made up."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import friedmanchisquare

from recourse_assets import RecourseError
from recourse_assets.config.project import load_config
from recourse_assets.studies.consensus import kendall_w
from recourse_assets.studies.panels import ballots, panel_accuracy
from recourse_assets_tests.studies.conftest import figure, rows

LOANS = {"datasets": ("loans",)}
HEADER = "expert,dataset,question,feature,answer,direction,given,easier_at\n"
EXPERTS = """\
one,loans,rank,housing,1,,,
one,loans,rank,savings,2,,,
one,loans,rank,debts,3,,,
two,loans,rank,housing,1,,,
two,loans,rank,debts,2,,,
two,loans,rank,savings,3,,,
three,loans,rank,savings,1,,,
three,loans,rank,housing,2,,,
three,loans,rank,debts,3,,,
one,loans,trend,savings,rises,,,
two,loans,trend,savings,Rises,,,
three,loans,trend,savings,flat,,,
one,loans,trend,debts,falls,down,,
two,loans,trend,debts,rises,down,,
one,loans,dependency,savings,high,,debts,
two,loans,dependency,savings,high,up,debts,low
three,loans,dependency,debts,rents,down,housing,owns
"""


def write_answers(path, steps, **raters):
    """Each pair is two rises in savings, so L1 names the longer one."""
    columns = {}
    for who, step in zip("ab", np.transpose(steps), strict=True):
        for end, savings in (("from", 10), ("to", 10 + step)):
            person = {"savings": savings, "debts": 2, "housing": "rents"}
            columns |= {f"{who}_{end}.{name}": value for name, value in person.items()}
    answers = {f"harder.{name}": list(given) for name, given in raters.items()}
    pd.DataFrame(columns | answers).to_csv(path, index=False)
    return path


@pytest.fixture
def answers(workspace, shrink):
    shrink("humans", votes=3, samples=50)
    steps = [(5, 1), (6, 2), (1, 7), (2, 8)]
    return write_answers(workspace.folder / "panel.csv", steps, x="aaba", y="aaba", z="abbb")


def test_a_labeller_against_the_peoples_modal_answers(study, answers):
    table = study("humans", answers=(answers,), **LOANS)
    assert figure(table, labeller="l1", measure="accuracy") == 0.75
    assert figure(table, labeller="l1", measure="cohen_kappa") == 0.5
    by_chance = (7**2 + 5**2) / 12**2
    assert figure(table, measure="fleiss_kappa") == pytest.approx(
        (2 / 3 - by_chance) / (1 - by_chance)
    )
    assert rows(table, measure="bootstrap_accuracy")["voters"].tolist() == [1, 2, 3]


def test_files_are_matched_by_content_whatever_their_sides(workspace, study, answers):
    mirrored = write_answers(workspace.folder / "more.csv", [(8, 2), (1, 5)], v="aa", w="ab")
    table = study("humans", answers=(answers, mirrored), **LOANS)
    assert figure(table, labeller="people", measure="pairs") == 4
    assert figure(table, measure="raters") == 5
    assert figure(table, labeller="l1", measure="accuracy") == 1


def test_a_model_and_a_file_answer_the_peoples_pairs(workspace, loopback_api, study, answers):
    workspace.add_claude(loopback_api)
    write_answers(workspace.folder / "other.csv", [(8, 2), (3, 4)], v="ba")
    workspace.set("labellers.other", {"kind": "file", "path": "other.csv"})
    table = study("humans", buy=True, answers=(answers,), labellers=("claude", "other"), **LOANS)
    assert loopback_api.count == 4 * 2 * 3
    assert rows(table, labeller="claude", measure="accuracy")["value"].tolist() == [0.75, 0.75]
    assert figure(table, labeller="other", measure="pairs") == 1
    assert figure(table, labeller="other", measure="accuracy") == 1
    assert figure(table, labeller="other", measure="panel_accuracy") > 0.5


def test_the_bootstrap_matches_the_binomial():
    ids = pd.Series(["p"])
    people = ballots(pd.DataFrame({"id": "p", "rater": list("xyz"), "harder": list("aab")}), ids)
    always_a = ballots(pd.DataFrame({"id": ["p"], "harder": ["a"]}), ids)
    for voters, exact in ((1, 2 / 3), (2, 4 / 9), (3, 20 / 27)):
        found = panel_accuracy(people, always_a, voters, 2000)
        assert found["value"] == pytest.approx(exact, abs=0.03)


def test_kendalls_w_with_ties_matches_friedmans_statistic():
    places = pd.DataFrame(np.random.default_rng(0).integers(4, size=(5, 6)))
    statistic = friedmanchisquare(*places.to_numpy().T).statistic
    assert kendall_w(places.rank(axis="columns")) == pytest.approx(statistic / (5 * (6 - 1)))


def test_experts_answers_become_statements_that_the_config_accepts(workspace, study):
    (path := workspace.folder / "experts.csv").write_text(HEADER + EXPERTS)
    table = study("humans", experts=path, **LOANS)
    assert rows(table, measure="borda_points")["value"].tolist() == [5, 3, 1]
    assert figure(table, measure="kendall_w") == pytest.approx(12 * 8 / (9 * 24))
    by_chance = (7**2 + 3**2 + 2**2) / 12**2
    kappa = (1 / 6 - by_chance) / (1 - by_chance)
    assert figure(table, measure="trend_fleiss_kappa") == pytest.approx(kappa)
    assert "split on the trend of debts" in table.attrs["notes"][0]

    section = (workspace.home / "studies/humans.toml").read_text()
    workspace.config.write_text(workspace.config.read_text() + section)
    experts = load_config(workspace.config).dataset("loans").experts
    assert experts.ranking.hardest_first == ("housing", "savings", "debts")
    assert [(each.feature, each.cost) for each in experts.trends] == [("savings", "rises")]
    assert [(each.given, each.contrast, each.strong) for each in experts.dependencies] == [
        ("debts", ("high", "low"), True),
        ("housing", ("rents", "owns"), False),
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("four,loans,rank,wages,1,,,", r"line 19, column 'feature'.*'savings'"),
        ("four,loans,rank,debts,first,,,", "no place in a ranking"),
        ("four,loans,rank,debts,1,,,", "'four' gives no rank to 'housing'"),
        ("one,loans,rank,debts,1,,,", "answered this already"),
        ("four,loans,trend,housing,rises,,,", "line 19: 'housing' is a category"),
        ("four,loans,dependency,debts,5,,savings,", "line 19: add easier_at"),
        ("four,loans,dependency,debts,high,,,", "under 'given'"),
        ("four,cars,rank,debts,1,,,", "answers about 'cars'"),
        (",loans,rank,debts,1,,,", "is blank"),
    ],
)
def test_a_faulty_row_of_experts_is_pointed_at(workspace, study, row, message):
    (path := workspace.folder / "experts.csv").write_text(HEADER + EXPERTS + row)
    with pytest.raises(RecourseError, match=message):
        study("humans", experts=path, **LOANS)
