import json
import logging
import math
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from prometheus_client.parser import text_string_to_metric_families

from recourse_assets.errors import RecourseError
from recourse_assets.web import api
from recourse_assets.web.schema import MOST_IN_A_BATCH
from recourse_assets.web.service import Service
from recourse_assets_tests.web import lender
from recourse_assets_tests.web.lender import ANN, APPROVED, HOPELESS, MARKUP, client_of

JSON = {"content-type": "application/json"}


def ask(client, person=ANN, **rest):
    return client.post("/v1/advice", content=json.dumps({"person": person} | rest), headers=JSON)


def batch(client, *requests):
    return client.post("/v1/advice/batch", json={"requests": requests})


def ends(reply):
    return [(plan["values"]["debt"], plan["values"]["loan"]) for plan in reply.json()["plans"]]


def test_a_fault_in_the_filed_rules_stops_the_start_and_not_each_request(tmp_path):
    (rules := tmp_path / "rules.csv").write_text("application,action.debt\n007,never\n")
    with pytest.raises(RecourseError, match=r"rules\.csv.*never"):
        Service(lender.planner(plans={"overrides": rules})).warm_up()


@pytest.mark.quick
def test_it_answers_as_the_planner_does(client, planner):
    answer = ask(client).json()
    assert answer | {"time": None} == planner.advise(ANN).to_dict() | {"time": None}
    assert answer["score"] == pytest.approx(1 / (1 + math.exp(-2.5)))
    assert [reason["code"] for reason in answer["reasons"]] == ["D1"]
    assert (answer["status"], answer["plans"][0]["cost"]) == ("optimal", 2)


@pytest.mark.parametrize(
    ("rest", "plans"),
    [
        ({}, [(300, 5000)]),
        ({"alternatives": 2}, [(300, 5000), (500, 3000)]),
        ({"overrides": {"max_step.debt": 100}}, [(400, 4000)]),
        ({"overrides": {"action.debt": "fixed", "min.loan": 4000}}, []),
        ({"only_loan": True}, [(500, 3000)]),
        ({"only_loan": True, "overrides": {"action.debt": "any"}}, [(500, 3000)]),
    ],
)
def test_personal_rules_hold_for_one_request(client, rest, plans):
    assert ends(ask(client, **rest)) == plans
    assert ends(ask(client)) == [(300, 5000)]


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"person": {"loan": 1}}, "person.debt"),
        ({"person": ANN | {"income": "plenty"}}, "person.income"),
        ({"person": ANN | {"income": math.inf}}, "person.income"),
        ({"person": ANN | {"income": 10**400}}, "person.income"),
        ({"person": ANN | {"home": ["rents"]}}, "person.home"),
        ({"person": [ANN]}, "person"),
        ({"overrides": {"max.nothing": 1}}, "overrides.max.nothing"),
        ({"overrides": {"max_step.debt": -1}}, "overrides.max_step.debt"),
        ({"overrides": {"max_step.debt": 10**400}}, "overrides.max_step.debt"),
        ({"overrides": {"action.debt": {}}}, "overrides.action.debt"),
        ({"overrides": {"debt": 1}}, "overrides.debt"),
        ({"alternatives": 1000}, "alternatives"),
        ({"overides": {}}, "overides"),
        ({"keep": "no"}, "keep"),
    ],
)
def test_bad_input_names_its_field(client, body, field):
    reply = ask(client, **body)
    assert (reply.status_code, reply.json()["field"]) == (422, field)
    assert field.rpartition(".")[2] in reply.json()["detail"]


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"\xff\xfe\xfd", b"[" * 100_000])
def test_a_body_that_is_no_json_object_is_refused(client, body):
    assert client.post("/v1/advice", content=body, headers=JSON).status_code in (400, 422)


def test_json_sent_as_a_form_is_told_its_header(client):
    form = {"content-type": "application/x-www-form-urlencoded"}
    reply = client.post("/v1/advice", content=json.dumps({"person": ANN}), headers=form)
    assert "Content-Type: application/json" in reply.json()["detail"]


@pytest.mark.parametrize(
    "body",
    [
        {"person": ANN | {"home": "\ud83d"}},
        {"person": ANN | {"application": "\ud83d"}, "keep": True},
        {"overrides": {"\ud83d": 1}},
        {"overrides": {"action.debt": "\ud83d"}},
        {"\ud83d": 1},
    ],
)
def test_text_that_was_cut_within_a_character_is_refused(client, body):
    assert ask(client, **body).status_code == 422


def test_a_batch_keeps_its_order_and_has_a_limit(client):
    reply = batch(client, *({"person": each} for each in (HOPELESS, APPROVED, ANN)))
    statuses = [advice["status"] for advice in reply.json()["advice"]]
    assert statuses == ["impossible", "approved", "optimal"]
    too_many = batch(client, *[{"person": ANN}] * (MOST_IN_A_BATCH + 1))
    assert (too_many.status_code, too_many.json()["field"]) == (422, "requests")


def test_a_batch_that_is_out_of_time_still_gives_decisions(client, monkeypatch):
    monkeypatch.setattr(api, "SECONDS_FOR_A_BATCH", 0)
    late, approved = batch(client, {"person": ANN}, {"person": APPROVED}).json()["advice"]
    assert (late["status"], late["plans"], late["note"]) == ("declined", [], api.OUT_OF_TIME)
    assert late["reasons"]
    assert (approved["status"], approved["note"]) == ("approved", None)


def test_only_a_kept_plan_is_issued_and_a_refused_batch_keeps_none(client, issued):
    ask(client)
    refused = batch(client, {"person": ANN, "keep": True}, {"person": ANN | {"debt": "x"}})
    assert refused.json()["field"] == "requests.1.person.debt"
    assert issued == []
    ask(client, keep=True)
    assert issued == [("007", "Debt: from $500 to $300")]


def test_what_the_server_cannot_do_is_refused():
    bare = client_of(Service(lender.planner(loan_terms=[])))
    assert ask(bare, keep=True).json()["field"] == "keep"
    assert ask(bare, only_loan=True).json()["field"] == "only_loan"


@pytest.mark.parametrize("name", ["income", "dti", "lone"])
def test_a_loans_term_is_something_that_a_plan_can_change(name):
    with pytest.raises(RecourseError, match=f"loan_terms names '{name}'"):
        lender.planner(loan_terms=[name])


def test_a_slow_request_holds_up_no_other(service):
    started, finish = threading.Event(), threading.Event()

    def slowly(*issued):
        started.set()
        assert finish.wait(30)

    with client_of(replace(service, issue=slowly)) as client, ThreadPoolExecutor() as pool:
        slow = pool.submit(ask, client, keep=True)
        assert started.wait(30)
        assert ask(client, APPROVED).json()["status"] == "approved"
        finish.set()
        assert slow.result().status_code == 200


def test_the_schema_comes_from_the_features(client):
    document = client.get("/openapi.json").json()
    assert set(document["paths"]) == {"/v1/advice", "/v1/advice/batch", "/healthz", "/metrics"}
    schemas = document["components"]["schemas"]
    person, overrides = (
        schemas["AdviceRequest"]["properties"][key] for key in ("person", "overrides")
    )
    assert person["required"] == ["loan", "debt", "income", "inquiries", "home"]
    assert person["properties"]["debt"] == {"description": "Debt ($)", "type": ["integer", "null"]}
    assert set(person["properties"]["home"]["enum"]) == {"rents", MARKUP, None}
    assert {"max_step.debt", "action.home"} < set(overrides["properties"])
    assert set(schemas["Advice"]["properties"]) == set(ask(client).json())


def test_metrics_count_and_neither_they_nor_the_log_hold_values(client, caplog):
    caplog.set_level(logging.INFO, "recourse_assets")
    for person in (ANN | {"home": "Zebedee"}, ANN, APPROVED, ANN | {"debt": "Zebedee"}):
        ask(client, person)
    client.get("/find?id=Zebedee")
    text = client.get("/metrics").text
    counts = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert counts["recourse_advice_total", "optimal"] == 2
    assert counts["recourse_requests_total", "422", "/v1/advice"] == 1
    assert counts["recourse_request_seconds_count", "/v1/advice"] == 4
    assert "GET /find 404" in caplog.text
    assert "Zebedee" not in text + caplog.text
