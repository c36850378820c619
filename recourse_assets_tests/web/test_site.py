"""The rules that every server shares, on an app that is called in this process."""

import logging

import pytest
from fastapi.testclient import TestClient

from recourse_assets.errors import RecourseError
from recourse_assets.web.access import Access
from recourse_assets.web.pages import Posted, page
from recourse_assets.web.site import MAX_BODY_BYTES, guarded_app

pytestmark = pytest.mark.quick

TOKEN = "a-token-for-these-tests"
BEARER = {"authorization": f"Bearer {TOKEN}"}


def client(**access):
    app = guarded_app(Access(**access))

    @app.post("/echo")
    def echo(form: Posted):
        return page("refusal", message=form["text"])

    @app.post("/fail")
    def fail(form: Posted):
        raise ArithmeticError(form["text"])

    return TestClient(app, base_url="http://127.0.0.1:8000")


def post(client, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return client.post("/echo", data={"text": "hello"}, headers=headers).status_code


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("127.0.0.1:8000", 200),
        ("LOCALHOST", 200),
        ("[::1]:8000", 200),
        ("elsewhere.invalid", 400),
        ("localhost.elsewhere.invalid:8000", 400),
        ("192.0.2.1", 400),
        ("[", 400),
        ("", 400),
    ],
)
def test_on_loopback_it_answers_only_to_loopback(host, status):
    assert post(client(), host=host) == status


def test_elsewhere_it_answers_to_addresses_and_given_names():
    public = client(address="0.0.0.0", names=frozenset(["desk.invalid"]), token=TOKEN)
    hosts = ["192.0.2.1:8000", "desk.invalid:443", "other.invalid"]
    assert [post(public, host=host, **BEARER) for host in hosts] == [200, 200, 400]


@pytest.mark.parametrize(
    ("address", "names", "token", "message"),
    [
        ("0.0.0.0", [], "", "needs a token"),
        ("::", [], "", "needs a token"),
        ("127.0.0.1", ["desk.invalid"], "", "needs a token"),
        ("0.0.0.0", [], "short", "too short"),
        ("desk.invalid", [], TOKEN, "use an IP address"),
    ],
)
def test_unsafe_settings_are_refused(monkeypatch, address, names, token, message):
    monkeypatch.setenv("RECOURSE_TOKEN", token)
    with pytest.raises(RecourseError, match=message):
        Access.from_environment(address, names)


def test_a_token_is_needed_for_all_but_health():
    locked = client(token=TOKEN)
    for wrong in ("", "Bearer", f"Bearer {TOKEN}x", "Basic !", f"Basic {TOKEN}", TOKEN):
        assert post(locked, authorization=wrong) == 401
    assert post(locked, **BEARER) == 200
    assert locked.post("/echo", data={"text": ""}, auth=("ann", TOKEN)).status_code == 200
    assert locked.get("/openapi.json").headers["www-authenticate"].startswith("Basic")
    assert locked.get("/healthz").json() == {"status": "ok"}


def test_another_sites_page_cannot_post():
    local = client()
    assert post(local, origin="http://127.0.0.1:8000") == 200
    assert post(local, sec_fetch_site="same-origin") == 200
    for origin in ("http://elsewhere.invalid", "http://127.0.0.1:9000", "null"):
        assert post(local, origin=origin) == 403
    for site in ("cross-site", "same-site"):
        assert post(local, sec_fetch_site=site) == 403


def test_a_large_body_is_refused_whether_or_not_it_says_its_length():
    body = b"text=" + b"x" * MAX_BODY_BYTES
    assert client().post("/echo", content=body).status_code == 413
    assert client().post("/echo", content=iter([body])).status_code == 413


def test_text_stays_text():
    reply = client().post("/echo", data={"text": "<b>Zoë</b> {{ 1 + 1 }}"})
    assert "&lt;b&gt;Zoë&lt;/b&gt; {{ 1 + 1 }}" in reply.text
    assert "default-src 'none'" in reply.headers["content-security-policy"]


def test_logs_say_where_but_quote_nothing(caplog):
    caplog.set_level(logging.INFO, "recourse_assets.web")
    assert client().post("/fail?id=Zebedee", data={"text": "Zebedee"}).status_code == 500
    assert client().get("/Zebedee").status_code == 404
    assert "ArithmeticError" in caplog.text
    assert "POST /fail 500" in caplog.text
    assert "Zebedee" not in caplog.text
