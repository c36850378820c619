from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import recourse_assets as ra
from recourse_assets import RecourseError
from recourse_assets.datasets.drafting.draft import draft_config, write_draft
from recourse_assets_tests.datasets.loans import CLEAN, saved

CONFIG = Path("recourse.toml")
ROWS = 600


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    score, inquiries, loan = rng.integers(300, 850, ROWS), *rng.integers(0, 9, (2, ROWS))
    gender = rng.choice(["F", "M"], ROWS)
    merit = (score - 575) / 80 - inquiries / 2 + loan / 2 + (gender == "M")
    return pd.DataFrame(
        {
            "Application No": [f"{row:05d}" for row in rng.permutation(ROWS)],
            "Full name": [f"Person {chr(65 + row % 26)}" for row in range(ROWS)],
            "Remarks": [f"called {row} times" for row in range(ROWS)],
            "Opened": [f"2024-01-{1 + row % 28:02d}" for row in range(ROWS)],
            "Country": "NZ",
            "Age": rng.integers(18, 80, ROWS),
            "Gender": gender,
            'Score "v2".x': np.where(rng.random(ROWS) < 0.05, -9, score),
            "NumInq": inquiries,
            "LoanAmount": 1000 * loan + 0.5,
            "Days": np.where(rng.random(ROWS) < 0.5, 999, rng.integers(0, 20, ROWS)),
            "Owner": rng.choice(["Yes", "No", "unknown"], ROWS),
            "Skill": rng.choice(["High", "Low", "Medium"], ROWS),
            "Rate": [f"{rate:.1f}%" for rate in rng.uniform(1, 9, ROWS)],
            "BAD": (merit + rng.logistic(size=ROWS) < 0).astype(int),
        }
    )


def drafted(path, **options):
    draft = draft_config(Path(path), config_path=CONFIG, **options)
    write_draft(draft, CONFIG)
    return draft, ra.load_dataset(draft.name, CONFIG)


@pytest.mark.parametrize("style", [{}, {"sep": ";", "decimal": ","}])
def test_a_draft_loads_and_describes_the_table(table, style):
    table.assign(Rate=table["Rate"].str.replace(".", style.get("decimal", "."))).to_csv(
        "my loans.csv", **style
    )
    draft, data = drafted("my loans.csv", target="BAD", favourable="0")
    assert {name: (spec.kind, spec.action) for name, spec in data.features.items()} == {
        "Age": ("integer", "fixed"),
        "Gender": ("category", "fixed"),
        'Score "v2".x': ("integer", "up"),
        "NumInq": ("integer", "down"),
        "LoanAmount": ("real", "fixed"),
        "Days": ("integer", "fixed"),
        "Owner": ("binary", "fixed"),
        "Skill": ("ordinal", "fixed"),
        "Rate": ("real", "fixed"),
    }
    assert [name for name, spec in data.features.items() if spec.protected] == ["Age", "Gender"]
    assert data.features["Skill"].levels == ("Low", "Medium", "High")
    assert data.config.missing == {'Score "v2".x': (-9,), "Days": (999,), "Owner": ("unknown",)}
    assert (draft.name, data.config.unreviewed, data.advantaged) == ("my_loans", True, "M")
    assert list(data.ids) == list(table["Application No"])
    assert list(data.y) == list(1 - table["BAD"])
    left_out = [line.split(":")[0] for line in draft.guesses if line.startswith("Left out")]
    assert left_out == [f"Left out {name}" for name in table.columns[1:5]]


def test_a_handful_of_people_is_not_made_a_group(table):
    table.assign(Gender=["X"] * 3 + list(table["Gender"][3:])).to_csv("loans.csv")
    _, data = drafted("loans.csv", target="BAD", favourable="0")
    assert set(data.group) == {"M", "not M"}


def test_the_favourable_outcome_is_asked_for_unless_it_is_obvious():
    assert drafted(saved(CLEAN), target="outcome")[1].config.favourable == "good"
    numbered = saved(CLEAN.replace("good", "0").replace("bad", "1"))
    with pytest.raises(RecourseError, match="Give --favourable one of '0', '1'"):
        draft_config(numbered, target="outcome")
    with pytest.raises(RecourseError, match="Set --favourable to one of these"):
        draft_config(numbered, target="outcome", favourable="2")


def test_an_option_settles_an_ambiguous_file_and_is_kept():
    path = saved("pay;outcome\n1.200;good\n900;bad\n2.500;good\n900;bad\n")
    with pytest.raises(RecourseError, match="Set --decimal to"):
        draft_config(path, target="outcome")
    _, data = drafted(path, target="outcome", decimal=",")
    assert list(data.X["pay"]) == [1200, 900, 2500, 900]


def test_the_path_is_relative_to_the_config():
    Path("settings").mkdir()
    draft = draft_config(saved(CLEAN), target="outcome", config_path=Path("settings/a.toml"))
    assert 'path = "../loans.csv"' in draft.text


def test_a_config_is_never_overwritten():
    CONFIG.write_text("# mine")
    with pytest.raises(RecourseError, match="exists"):
        drafted(saved(CLEAN), target="outcome")
    assert CONFIG.read_text() == "# mine"


@pytest.mark.parametrize("option", ["name", "encoding", "decimal", "delimiter"])
def test_a_bad_option_is_named(option):
    with pytest.raises(RecourseError, match=f"--{option}"):
        draft_config(saved(CLEAN), target="outcome", **{option: "no good"})


def test_a_very_wide_table_is_refused_by_its_header():
    header = ",".join(f"x{number}" for number in range(1000))
    with pytest.raises(RecourseError, match="1,001 columns are more than the 1,000"):
        draft_config(saved(f'outcome,{header}\n"never read'), target="outcome")
