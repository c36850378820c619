"""`recourse serve`, up to where it would listen."""

import re
import socket

import pytest
from fastapi.testclient import TestClient

from recourse_assets.pipeline.issued import recheck
from recourse_assets.web import server
from recourse_assets_tests.workspace import loans


@pytest.fixture
def serve(workspace, monkeypatch):
    def serve(*arguments):
        apps = []
        monkeypatch.setattr(server, "listen", lambda app, *where: apps.append(app))
        result = workspace.recourse("serve", *arguments)
        assert result.code == 0, result.err
        return TestClient(apps[0], base_url="http://127.0.0.1")

    return serve


def test_a_homes_desk_gives_the_commands_plan_and_issues_it_once(workspace, serve):
    plans = workspace.recourse("plan", "--dataset", "loans").table
    planned, client = plans[plans["status"] == "optimal"].iloc[0], serve()
    page = client.get("/find", params={"id": planned["id"]}).text
    assert all(change in page for change in planned["plan"].split("; "))
    form = dict(re.findall(r'name="(person\.\w+|plan)" value="(\w*)"', page)[::-1])
    for _ in range(2):
        assert planned["id"] in client.post("/letter", data=form).text
    person = {key.removeprefix("person."): text for key, text in form.items()}
    assert client.post("/v1/advice", json={"person": person, "keep": True}).status_code == 200
    assert recheck(workspace.partition())["counted"].sum() == 1


def test_a_bundle_takes_people_and_templates(workspace, serve):
    workspace.recourse("export", "--dataset", "loans", "--out", "loans.bundle")
    workspace.write_table(loans(1, first_id=9000).assign(savings=0, debts=7), "today.csv")
    (workspace.folder / "sender.txt").write_text("Harbour Savings")
    client = serve("loans.bundle", "--people", "today.csv", "--templates", ".")
    page = client.get("/find?id=09000").text
    form = dict(re.findall(r'name="(person\.\w+|plan)" value="(\w*)"', page)[::-1])
    assert "Harbour Savings" in client.post("/letter", data=form).text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--host", "0.0.0.0"], "needs a token"),
        (["a.bundle"], "no such file"),
        (["a.bundle", "--dataset", "loans"], "Drop --dataset"),
        (["--time-limit", "0"], "seconds above 0"),
    ],
)
def test_a_mistake_stops_it(workspace, monkeypatch, arguments, message):
    monkeypatch.setattr(server, "listen", lambda *where: pytest.fail("It went on to listen."))
    result = workspace.recourse("serve", *arguments)
    assert (result.code, message in result.err) == (2, True)


def test_a_busy_port_is_named(workspace):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}" in workspace.recourse("serve", "--port", port).err
