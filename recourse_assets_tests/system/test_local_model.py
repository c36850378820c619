"""Both protocols against a real server. So small a model shows the wire, not good labels."""

import numpy as np
import pytest

from recourse_assets_tests.pipeline.steps import label, rebuilt

pytestmark = pytest.mark.system
EXAMPLE = "Keep it short, like this: Person 1 has further to go. <answer>1</answer>"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    from recourse_assets_tests.small_model import llama_server  # it loads torch

    with llama_server(tmp_path_factory.mktemp("llama")) as url:
        yield url


def test_one_token_answers_become_soft_labels_and_a_cost(workspace, server):
    settings = {"kind": "openai", "base_url": f"{server}/v1", "model": "smol", "reply": "token"}
    workspace.set("labellers.local", settings | {"max_pairs": 4})
    labels = label(workspace.partition("local"))
    assert (labels.facts["labelled"], labels.facts["output_tokens"]) == (4, 8)
    chances = labels.table("pairs")["chance_a"]
    assert chances.between(0, 1, inclusive="neither").all() and np.ptp(chances) > 0
    assert rebuilt(workspace.partition("local"), ["labelled_pairs", "cost_models"]) == {
        "cost_models"
    }

    check = ("check-labeller", "--dataset", "loans", "--labeller", "local", "--count", 3)
    assert "usable answers  6 of 6" in workspace.recourse(*check).out


@pytest.mark.parametrize(("kind", "path"), [("anthropic", ""), ("openai", "/v1")])
def test_written_replies_are_read_and_billed(workspace, server, monkeypatch, kind, path):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    settings = {"kind": kind, "base_url": server + path, "model": "smol", "temperature": 0}
    settings |= {"price": {"input": 1, "output": 2}, "max_usd": 1, "effort": "unset"}
    settings |= {"instructions": EXAMPLE, "max_pairs": 3, "attempts": 1, "concurrency": 1}
    workspace.set("labellers.local", settings | {"max_tokens": 2})
    assert label(workspace.partition("local")).facts["failures"] == {"cut_off": 3}

    workspace.set("labellers.local.max_tokens", 40)
    facts = label(workspace.partition("local")).facts
    assert facts["requests"] == 6
    assert facts["labelled"] > 0
    assert facts["input_tokens"] > 6 * 300  # also those that the server had cached
    tokens = facts["input_tokens"] + 2 * facts["output_tokens"]
    assert facts["dollars"] == pytest.approx(tokens / 1e6)
