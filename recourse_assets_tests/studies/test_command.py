import dagster as dg
import pandas as pd
import pytest

from recourse_assets.cli.studies import NAMES
from recourse_assets.defs.build import assemble
from recourse_assets.defs.studies import JOB
from recourse_assets.studies.catalogue import STUDIES
from recourse_assets.studies.papers import with_quotes
from recourse_assets_tests.studies.conftest import figure

PAID = ("study", "robustness", "--dataset", "loans", "--labeller", "claude")


def test_a_study_writes_its_table_and_figure_and_says_what_it_left_out(workspace, shrink):
    shrink("synthetic", pairs=30, samples=20)
    result = workspace.recourse("study", "synthetic")
    assert result.code == 0
    assert "relative_cost" in result.out
    assert "`recourse study synthetic --labeller claude`" in result.err
    table = pd.read_csv(workspace.home / "studies/synthetic.csv")
    assert figure(table, test="relative_cost", measure="accuracy") == 0
    assert table.loc[table["quoted"].notna(), "value"].isna().all()
    assert (workspace.home / "studies/synthetic.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["robustness", "--dataset", "loans"], "--dataset loans --labeller claude`"),
        (["humans", "--dataset", "loans"], "--answers FILE"),
        (["humans", "--answers", "absent.csv"], "There is no file"),
        (["table1"], "Use one of benchmark"),
        (["allocation", "--labeller", "l1"], "has no use for --labeller"),
        (["fairness", "--labeller", "nobody"], "There is no labeller 'nobody'"),
    ],
)
def test_what_cannot_run_exits_2_with_one_message(workspace, arguments, message):
    result = workspace.recourse("study", *arguments)
    assert (result.code, result.err.count("Error:")) == (2, 1)
    assert message in result.err
    assert not (workspace.home / "studies").exists()


def test_nothing_is_bought_before_a_yes_and_nothing_twice(workspace, loopback_api, shrink):
    workspace.add_claude(loopback_api)
    shrink("robustness", pairs=4, votes=3)
    refused = workspace.recourse(*PAID)
    assert (refused.code, loopback_api.count) == (2, 0)
    assert "24 requests are unpaid" in refused.err
    assert workspace.recourse(*PAID, "--yes").code == 0
    assert workspace.recourse(*PAID).code == 0
    assert loopback_api.count == 24


def test_a_launch_without_the_flag_fails_with_the_estimate(workspace, loopback_api, shrink):
    workspace.add_claude(loopback_api)
    shrink("robustness", pairs=4, votes=3)
    job = assemble(workspace.partition().project).resolve_job_def(JOB)
    config = {"ops": {"study": {"config": {"datasets": ["loans"], "labellers": ["claude"]}}}}
    with pytest.raises(dg.Failure, match=r"24 unpaid requests.*`buy: true`"):
        job.execute_in_process(config, partition_key="robustness")
    assert loopback_api.count == 0


def test_only_its_own_job_runs_a_study(workspace):
    jobs = assemble(workspace.partition().project).resolve_all_job_defs()
    holding = [job.name for job in jobs if "study" in job.graph.node_names()]
    assert [name for name in holding if not name.startswith("__")] == [JOB]


def test_the_help_names_every_study():
    assert NAMES.replace(" or ", ", ").split(", ") == list(STUDIES)


def test_a_quote_stands_only_beside_the_row_that_it_is_about():
    about = {"use": "mlp", "dataset": "all", "measure": "feature_cost", "value": 0.5}
    ours = pd.DataFrame(
        [
            about | {"labeller": "mad", "origin": "distance", "prompt": ""},
            about | {"labeller": "claude", "origin": "model-labelled", "prompt": "full"},
            about | {"labeller": "people", "origin": "file", "prompt": ""},
        ]
    )
    table = with_quotes("benchmark", ours)
    assert table["quoted"].head(3).fillna(9).tolist() == [-0.53, 0.71, 9]
    assert table["value"].iloc[3:].isna().all()
    assert table["quoted"].count() == 12 * 6  # all of Table 1
