"""`recourse rate`, up to where it would listen, and what reads its simulated answers."""

import re

import pytest
from fastapi.testclient import TestClient

from recourse_assets.pipeline.direct import partition_for, up_to_date
from recourse_assets.studies.request import Request
from recourse_assets.studies.running import run_study
from recourse_assets.web import server
from recourse_assets_tests.rating.simulated import (
    add_raters,
    by_the_known_cost,
    links_in,
    verdict_on,
)

TOKEN, SITE, OWNER = "a-token-for-these-tests", "http://127.0.0.1", "Your own page"


@pytest.fixture
def rate(workspace, monkeypatch):
    """Starts it anew, and gives a client with the links that were printed."""
    add_raters(workspace)

    def rate(*arguments):
        apps = []
        monkeypatch.setattr(server, "listen", lambda app, *to: (apps.append(app), to[-1](SITE)))
        result = workspace.recourse("rate", "--dataset", "loans", *arguments)
        assert result.code == 0, result.err
        return TestClient(apps[0], base_url=SITE), links_in(result.out)

    return rate


def answer(client, link, times):
    page = client.get(link).text
    for _ in range(times):
        pair = re.search(r'name="pair" value="(\w+)"', page)[1]
        harder = verdict_on(*re.findall(r"<ul>(.*?)</ul>", page, re.DOTALL))
        page = client.post(link, data={"pair": pair, "harder": harder}).text
    return page


def labels(workspace):
    return up_to_date(
        partition_for(workspace.partition().project, "loans", "staff"), "labelled_pairs"
    )


def test_answers_outlast_the_server_and_the_pairs_and_are_learned_from(workspace, rate):
    client, links = rate()
    assert "recourse rate --dataset loans --labeller staff" in labels(workspace).skipped
    assert "until 10 answers" in client.get(links[OWNER] + "/findings").text
    answer(client, links["one"], 30)
    client, same = rate()
    assert same == links
    assert "30 of 60" in client.get(links["one"]).text
    answer(client, links["two"], 30)

    pairs = labels(workspace).table("pairs")
    assert pairs["harder"].tolist() == by_the_known_cost(pairs)
    assert pairs["rater"].tolist() == ["one"] * 30 + ["two"] * 30
    assert "Different pairs: 52" in client.get(links[OWNER] + "/progress").text
    findings = client.get(links[OWNER] + "/findings").text
    assert "Not by much" in findings
    assert re.findall(r'scope="row">([^:]+): (\w+)', findings) == [
        ("Open debts", "down"),
        ("Savings in thousands", "up"),
    ]

    workspace.set("datasets.loans.comparisons.focus", "all")
    assert workspace.recourse("resample", "--dataset", "loans").code == 0
    assert labels(workspace).table("pairs").equals(pairs)


def test_what_no_longer_counts_is_named_and_comes_back(workspace, rate):
    client, links = rate()
    answer(client, links["one"], 12)
    answer(client, links["two"], 1)
    config, pairs = workspace.config.read_text(), labels(workspace).table("pairs")[:12]
    workspace.set("labellers.staff.raters", ["one"])
    workspace.set("datasets.loans.features.sex", {"kind": "category", "action": "fixed"})
    workspace.set("datasets.loans.features.debts", {"kind": "category", "action": "fixed"})
    assert re.search("answers of 'two'.*Left out 12 answers", labels(workspace).skipped)

    workspace.set("datasets.loans.features.debts", {"kind": "integer"})
    widened = labels(workspace).table("pairs")
    assert widened["a_from.sex"].isna().all()
    assert widened[pairs.columns].equals(pairs)

    workspace.config.write_text(
        config.replace("labellers.staff", "labellers.team")
        + '\n[labellers.staff]\nkind = "raters"\nraters = ["two"]'
    )
    assert len(labels(workspace).table("pairs")) == 1
    renamed = up_to_date(workspace.partition("team"), "labelled_pairs")
    assert "'staff' has some" in renamed.skipped


def test_the_humans_study_follows_the_answers(workspace, rate, monkeypatch):
    monkeypatch.setattr("recourse_assets.report.style.png", lambda figure: b"")
    client, links = rate()
    request = Request("humans", labellers=("staff",), datasets=("loans",))
    for answers in (8, 16):
        answer(client, links["one"], 8)
        table = run_study(workspace.partition().project, request).table("results")
        figures = table.dropna(subset="value").groupby(["labeller", "measure"])["value"].first()
        assert set(figures.index.get_level_values(0)) == {"people", "l1"}
        assert figures["people", "pairs"] == figures["l1", "pairs"] == answers


@pytest.mark.system
def test_a_night_plans_with_the_days_answers(workspace, rate):
    client, links = rate()
    for answers in (10, 20):
        answer(client, links["one"], 10)
        result = workspace.recourse("run", "--nightly", "--labeller", "staff")
        assert result.code == 0, result.err
        assert workspace.partition("staff").get("cost_models").facts["labels"] == answers
    assert "Answers given on the rating page" in (workspace.home / "report.html").read_text()


def test_a_link_opens_only_its_own_page(workspace, rate, monkeypatch):
    monkeypatch.setenv("RECOURSE_TOKEN", TOKEN)
    client, links = rate()
    one, owner, bearer = links["one"], links[OWNER], {"authorization": f"Bearer {TOKEN}"}
    page = client.get(one).text
    assert "<img" not in page and "&lt;img" in page and "{{ 7 * 7 }}" in page
    form = {"pair": re.search(r'name="pair" value="(\w+)"', page)[1], "harder": "a"}
    replies = [
        (200, client.get("/static/rating.js")),
        (200, client.get(owner, headers=bearer)),
        (401, client.get(owner)),
        (404, client.get(one.replace("/rate/", "/owner/") + "/progress", headers=bearer)),
        (404, client.get(one[:-1])),
        (404, client.post(one + "é", data=form)),
        (400, client.get(one, headers={"host": "elsewhere.example"})),
        (403, client.post(one, data=form, headers={"sec-fetch-site": "cross-site"})),
        (422, client.post(one, data=form | {"harder": "both"})),
        (409, client.post(one, data=form | {"pair": "gone"})),
    ]
    assert [reply.status_code for _, reply in replies] == [status for status, _ in replies]
    assert "0 of 60" in client.get(one).text

    answer(client, one, 1)
    client, renewed = rate("--new-links")
    assert client.get(one).status_code == 404
    assert "1 of 60" in client.get(renewed["one"]).text


@pytest.mark.parametrize(
    ("raters", "arguments", "message"),
    [
        (None, [], 'kind = "raters"'),
        (["one"], ["--labeller", "l1"], ": staff"),
        (["one"], ["--host", "0.0.0.0"], "needs a token"),
        (["one", "one"], [], "twice"),
    ],
)
def test_a_mistake_stops_it(workspace, monkeypatch, raters, arguments, message):
    monkeypatch.setattr(server, "listen", lambda *where: pytest.fail("It went on to listen."))
    if raters:
        add_raters(workspace, raters=raters)
    result = workspace.recourse("rate", "--dataset", "loans", *arguments)
    assert (result.code, message in result.err) == (2, True)
