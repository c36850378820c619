"""The same purchase through each API, and what differs between them."""

from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
from pydantic import TypeAdapter, ValidationError

from recourse_assets import RecourseError
from recourse_assets.comparisons.pairs import side, targets
from recourse_assets.config.labellers import Labeller, OpenAILabeller
from recourse_assets.labelling.labellers import buy_scores
from recourse_assets_tests.fake_anthropic import Fault
from recourse_assets_tests.fake_platforms import FakeChat, FakeCloud
from recourse_assets_tests.labelling.conftest import Claude

pytestmark = pytest.mark.parametrize("url", ["sqlite"], indirect=True)
PRICED = {"price": {"input": 2, "output": 10}, "max_usd": 20}


class Local(Claude):
    def settings(self, **changes):
        return OpenAILabeller(kind="openai", model="own", base_url=f"{self.api.url}/v1", **changes)


@pytest.fixture
def local(data, pairs, store, api):
    with FakeChat() as fake:
        yield Local(data, pairs, store, fake)


@pytest.fixture
def cloud(claude):
    with FakeCloud() as fake:
        yield replace(claude, api=fake)


@pytest.mark.parametrize("way", [{}, {"pairs_per_request": 4}, {"reply": "token"}], ids=str)
def test_a_chat_server_gives_the_same_labels_once_and_for_nothing(claude, local, way):
    claude.buy(8)
    assert local.buy(8, **way).dollars == 0
    assert local.read(8, **way).pairs["harder"].equals(claude.read(8).pairs["harder"])
    assert local.buy(8, **way).requests == 0


def test_a_priced_server_is_billed_by_its_own_count_and_capped(local):
    assert local.buy(40, **PRICED | {"max_usd": 0.03}).stopped
    assert 0 < local.spending.spent == pytest.approx(local.invoice)
    assert local.invoice <= 0.03


def test_a_chat_server_gets_only_the_key_that_is_named(local, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    local.buy(1)
    assert "made-up" not in str(local.api.last_headers)
    local.api.key = "theirs"
    with pytest.raises(RecourseError, match="Check api_key_env in"):
        local.buy(2)
    with pytest.raises(RecourseError, match="Set GATEWAY_KEY"):
        local.buy(2, api_key_env="GATEWAY_KEY", **PRICED)
    monkeypatch.setenv("GATEWAY_KEY", "theirs")
    assert local.buy(2, api_key_env="GATEWAY_KEY", **PRICED).requests == 1


def test_a_chat_servers_faults_are_told_apart(local):
    local.api.script(Fault(503), "refusal", "max_tokens", "html", "drop", Fault(400))
    local.buy(10)
    stats = local.read(10).stats
    assert stats["labelled"] == 10
    assert stats["failures"] == {"cut_off": 1, "refused": 1, "rejected": 1, "unreadable": 1}
    local.api.script(Fault(429, code="insufficient_quota"))
    with pytest.raises(RecourseError, match="spend limit"):
        local.buy(11)


def test_soft_labels_are_the_mean_of_both_orders_and_cancel_a_liking_for_first(local, pairs):
    def odds(case):
        first, second = (case[who]["now"]["to.age"] for who in "12")
        lean = 0.05 * np.sign(first - second)
        return {"The": 0.5, "1": 0.3 + lean, " 1": 0.05, "0": 0.05, "2": 0.1 - lean}

    local.api.odds = odds
    assert local.buy(20, reply="token").requests == 40
    assert local.api.chats[0]["max_completion_tokens"] == 1
    labels = local.read(20, reply="token")
    older = np.sign(pairs["a_from.to.age"] - pairs["b_from.to.age"]).head(20).to_numpy(int)
    assert set(older) == {-1, 0, 1}
    np.testing.assert_allclose(targets(labels.pairs), 0.5 + 0.1 * older)
    assert list(labels.pairs["harder"]) == list(np.array(["b", "tie", "a"])[older + 1])
    assert labels.stats["position_bias"] == 0.5
    corrected = targets(labels.pairs.assign(harder="a"))
    np.testing.assert_allclose(corrected, np.where(older > 0, 0.6, 1))


def test_one_order_alone_or_no_digit_gives_no_soft_label(local):
    odds = iter([{"1": 1}, {"The": 1}])
    local.api.odds = lambda case: next(odds)
    local.buy(1, reply="token", attempts=1)
    labels = local.read(1, reply="token", attempts=1)
    assert labels.unanswered == labels.stats["failures"]["unreadable"] == 1


def test_a_one_token_labeller_still_gives_whole_scores(local, data, pairs, store):
    local.api.judge = lambda case: 10
    change = (side(pairs.head(1), name) for name in ("a_from", "a_to"))
    assert buy_scores("own", local.settings(reply="token"), data, *change, store) == [10]


def test_bedrock_requests_are_signed_for_the_region(cloud, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "MADEUP")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "made-up")
    there = {"platform": "bedrock", "region": "eu-west-1", "base_url": f"{cloud.api.url}/anthropic"}
    assert cloud.buy(4, **there, **PRICED).dollars == pytest.approx(cloud.invoice)
    assert cloud.read(4).unanswered == 0
    signature = cloud.api.last_headers["authorization"]
    assert "Credential=MADEUP/" in signature and "/eu-west-1/" in signature


def test_bedrock_without_credentials_says_so_and_counts_nothing(cloud):
    with pytest.raises(RecourseError, match="Check the AWS credentials"):
        cloud.buy(4, platform="bedrock", region="us-west-2", **PRICED)
    assert cloud.api.count == cloud.spending.spent == cloud.spending.reserved == 0


def test_vertex_requests_go_to_the_project_with_its_token(cloud, monkeypatch):
    found = SimpleNamespace(token="made-up", expired=False), "lender"
    monkeypatch.setattr("google.auth.default", Mock(side_effect=[found, OSError("none found")]))
    there = {"platform": "vertex", "region": "europe-west1", "base_url": f"{cloud.api.url}/v1"}
    cloud.buy(4, **there, **PRICED)
    assert cloud.read(4).unanswered == 0
    assert cloud.api.last_path.startswith("/v1/projects/lender/locations/europe-west1/")
    assert cloud.api.last_headers["authorization"] == "Bearer made-up"
    with pytest.raises(RecourseError, match="none found"):
        cloud.buy(5, **there, **PRICED)


def test_federated_credentials_outlast_a_round_of_requests(cloud, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    for name in ("IDENTITY_TOKEN", "FEDERATION_RULE_ID", "ORGANIZATION_ID"):
        monkeypatch.setenv(f"ANTHROPIC_{name}", "made-up")
    cloud.api.script("no_answer")
    assert cloud.buy(2, workspace="wrkspc_1").requests == 3
    assert cloud.api.sign_ins > 1
    assert cloud.api.last_headers["anthropic-workspace-id"] == "wrkspc_1"


@pytest.mark.parametrize(
    ("settings", "fault"),
    [
        ({"kind": "anthropic", "max_usd": 1, "reply": "token"}, "needs probabilities"),
        ({"kind": "anthropic", "max_usd": 1, "region": "us"}, "region has no use"),
        ({"kind": "anthropic", "max_usd": 1, "platform": "vertex"}, "add price"),
        ({"kind": "anthropic", "platform": "bedrock", "batch": True, **PRICED}, "batch has no"),
        ({"kind": "openai", "api_key_env": "KEY"}, "add price"),
        ({"kind": "openai", "price": PRICED["price"]}, "needs max_usd"),
        ({"kind": "openai", "reply": "token", "pairs_per_request": 2}, "one pair a request"),
    ],
)
def test_settings_that_cannot_work_are_refused(url, settings, fault):
    with pytest.raises(ValidationError, match=fault):
        TypeAdapter(Labeller).validate_python(
            {"model": "any", "base_url": "http://127.0.0.1:1", **settings}
        )
