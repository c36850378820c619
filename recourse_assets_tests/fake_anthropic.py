"""A loopback stand-in for the Messages and Message Batches APIs.

    with FakeAnthropic(latency=0.1) as api:
        api.script(Fault(429, retry_after=1), "refusal")     # the next two requests
        ...                                                  # base_url = api.url

`python -m recourse_assets_tests.fake_anthropic [--port N] [--latency S]` prints its URL and
serves until it is stopped. `GET /stats` then gives the counts.
"""

import argparse
import json
import re
import threading
import time
from collections import Counter, deque
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from recourse_assets_tests.fake_judge import cases_in, judge

KEY = "dummy-key"
MODELS = ("claude-haiku-5-5", "claude-sonnet-5-5", "claude-sonnet-5-6", "claude-haiku-4-5")
TAKES_TEMPERATURE = ("claude-haiku-4-5",)
PARAMETERS = {"model", "max_tokens", "messages", "system", "output_config", "thinking"}
PARAMETERS |= {"inference_geo"}
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}
REFUSAL = {"type": "refusal", "category": "reasoning_extraction", "explanation": "Not shared."}
GARBAGE = {"html": b"<html>\x00\xff</html>", "empty": b"{}", "torn": b'{"content": [{"ty'}


@dataclass
class Fault(Exception):
    """An error reply. The other faults are strings.

    For any request: "refusal", "max_tokens", "no_answer". For a live one: "drop" (billed, then
    the connection closes), "hang", and the keys of GARBAGE. For one in a batch: "expired".
    """

    status: int
    message: str = "a scripted fault"
    retry_after: float | str | None = None
    code: str | None = None

    def body(self):
        kind = ERROR_TYPES.get(self.status, "api_error")
        details = {"details": {"error_code": self.code}} if self.code else {}
        return {"type": "error", "error": {"type": kind, "message": self.message, **details}}


class FakeAnthropic:
    """`requests` logs each message request, live or batched, and `billed` those it served.

    `judge(case)` gives the answers. `fault_for(request)` may name a fault once the script is
    used up. A batch ends after `batch_seconds`, which may be changed while it runs.
    """

    def __init__(self, latency=0.0, *, port=0, keep_log=True):
        self.latency, self.batch_seconds, self.key = latency, 0.0, KEY
        self.judge, self.fault_for = judge, lambda request: None
        self.requests, self.billed, self.arrivals, self.batches = [], [], [], {}
        self.count = self.input_tokens = self.output_tokens = 0
        self.in_flight = self.most_in_flight = 0
        self._asked, self._keep_log = Counter(), keep_log
        self.deleted, self.last_headers, self.default_geo = set(), None, "global"
        self._script, self._batch_script = deque(), {}
        self._lock, self._closing = threading.RLock(), threading.Event()
        self._server = _Server(("127.0.0.1", port), _Handler)
        self._server.api = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.results_host = self.url

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def script(self, *faults):
        """Faults for the next message requests, in order; None lets one through."""
        self._script.extend(faults)

    def script_batches(self, call, *faults):
        """Faults for the next "create", "retrieve", "results", "list" or "delete" calls."""
        self._batch_script.setdefault(call, deque()).extend(faults)

    @property
    def repeats(self):
        """How many times a prompt was billed after its first time."""
        return sum(self._asked.values()) - len(self._asked)

    def route(self, method, path, body):
        match method, path.strip("/").split("/"):
            case "POST", ["v1", "messages"]:
                return self._live(body)
            case "POST", ["v1", "messages", "batches"]:
                return self._batch_call("create", lambda: self._create_batch(body))
            case "GET", ["v1", "messages", "batches"]:
                return self._batch_call("list", self._list_batches)
            case "GET", ["v1", "messages", "batches", name] if name in self._held:
                return self._batch_call("retrieve", lambda: self._describe(name))
            case "GET", ["v1", "messages", "batches", name, "results"] if name in self._held:
                lines = map(json.dumps, reversed(self.batches[name]["results"]))
                return self._batch_call("results", lambda: "\n".join(lines).encode())
            case "DELETE", ["v1", "messages", "batches", name] if name in self._held:
                return self._batch_call("delete", lambda: self._delete(name))
        raise Fault(404, "not found")

    def admit(self, path, headers):
        if headers.get("authorization") != f"Bearer {self.key}":
            raise Fault(401, "invalid API key")
        if "anthropic-version" not in headers:
            raise Fault(400, "anthropic-version: header is required")

    @property
    def _held(self):
        return [name for name in self.batches if name not in self.deleted]

    def _delete(self, name):
        if self._describe(name)["processing_status"] != "ended":
            raise Fault(400, "a batch in progress can't be deleted")
        self.deleted.add(name)
        return {"id": name, "type": "message_batch_deleted"}

    def _live(self, request):
        with self._lock:
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            fault, message = self._serve(request)
            self._closing.wait(600 if fault == "hang" else self.latency)
        finally:
            with self._lock:
                self.in_flight -= 1
        return None if fault in ("drop", "hang") else GARBAGE.get(fault, message)

    def _serve(self, request):
        with self._lock:
            self.count += 1
            if self._keep_log:
                self.requests.append(request)
                self.arrivals.append(time.monotonic())
            _validate(request)
            fault = self._script.popleft() if self._script else self.fault_for(request)
            if isinstance(fault, Fault):
                raise fault
            if fault == "expired":
                return fault, None
            message = self._message(request, fault)
            self.input_tokens += message["usage"]["input_tokens"]
            self.output_tokens += message["usage"]["output_tokens"]
            self._asked[hash((request["model"], request.get("system"), *_prompts(request)))] += 1
            if self._keep_log:
                self.billed.append(request)
        return fault, message

    def _message(self, request, fault):
        system = request.get("system", "")
        tag = '<answer case="{}">' if "<answer case=" in system else "<answer>"
        text = "\n".join(
            f"I weighed the steps. {tag.format(number)}{self.judge(case)}</answer>"
            for number, case in enumerate(cases_in(request), 1)
        )
        content = [{"type": "text", "text": "Hard to say." if fault == "no_answer" else text}]
        if self.count % 2:
            content.insert(0, {"type": "thinking", "thinking": "Hm.", "signature": "x"})
        written = request["max_tokens"] if fault == "max_tokens" else 100 + len(text) // 4
        cut_off = written >= request["max_tokens"]
        return {
            "id": f"msg_{self.count}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": content,
            "stop_reason": "max_tokens" if cut_off else fault if fault == "refusal" else "end_turn",
            "stop_details": REFUSAL if fault == "refusal" else None,
            "usage": {
                "inference_geo": request.get("inference_geo", self.default_geo),
                "input_tokens": len(system + "".join(_prompts(request))) // 4,
                "output_tokens": min(written, request["max_tokens"]),
                "cache_read_input_tokens": None,
            },
        }

    def _batch_call(self, call, act):
        """Here "drop" acts and then closes the connection, and "vanish" closes it at once."""
        with self._lock:
            script = self._batch_script.get(call)
            fault = script.popleft() if script else None
            if isinstance(fault, Fault):
                raise fault
            reply = None if fault == "vanish" else act()
        if fault == "hang":
            self._closing.wait(600)
        return None if fault in ("drop", "hang") else GARBAGE.get(fault, reply)

    def _create_batch(self, body):
        ids = [entry["custom_id"] for entry in body["requests"]]
        if not 1 <= len(ids) <= 100_000 or len(set(ids)) < len(ids):
            raise Fault(400, "requests: between 1 and 100,000, each with its own custom_id")
        if not all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) for name in ids):
            raise Fault(400, "custom_id: 1 to 64 letters, digits, _ or -")
        results = [
            {"custom_id": entry["custom_id"], "result": self._result(entry["params"])}
            for entry in body["requests"]
        ]
        name = f"msgbatch_{len(self.batches)}"
        self.batches[name] = {"created_at": datetime.now(UTC), "results": results}
        return self._describe(name, just_made=True)

    def _result(self, request):
        try:
            _, message = self._serve(request)
        except Fault as fault:
            return {"type": "errored", "error": fault.body()}
        return {"type": "succeeded", "message": message} if message else {"type": "expired"}

    def _describe(self, name, just_made=False):
        created, results = self.batches[name]["created_at"], self.batches[name]["results"]
        age = (datetime.now(UTC) - created).total_seconds()
        ended = not just_made and age >= self.batch_seconds
        counts = Counter(line["result"]["type"] if ended else "processing" for line in results)
        results_url = f"{self.results_host}/v1/messages/batches/{name}/results"
        kinds = ("processing", "succeeded", "errored", "canceled", "expired")
        return {
            "id": name,
            "type": "message_batch",
            "processing_status": "ended" if ended else "in_progress",
            "created_at": created.isoformat(),
            "expires_at": (created + timedelta(days=1)).isoformat(),
            "request_counts": {kind: counts[kind] for kind in kinds},
            "results_url": results_url if ended else None,
        }

    def _list_batches(self):
        names = self._held[::-1]
        first, last = (names[0], names[-1]) if names else (None, None)
        data = [self._describe(name) for name in names]
        return {"data": data, "has_more": False, "first_id": first, "last_id": last}


def _prompts(request):
    return [message["content"] for message in request["messages"]]


def _validate(request):
    if missing := {"model", "max_tokens", "messages"} - set(request):
        raise Fault(400, f"{min(missing)}: field required")
    if request["model"] not in MODELS:
        raise Fault(404, f"model: {request['model']}")
    allowed = PARAMETERS | ({"temperature"} if request["model"] in TAKES_TEMPERATURE else set())
    if extra := set(request) - allowed:
        raise Fault(400, f"{min(extra)}: not supported by this model")
    if request["max_tokens"] < 1 or not request["messages"] or not all(_prompts(request)):
        raise Fault(400, "max_tokens and messages must not be empty")
    if request["messages"][-1]["role"] != "user":
        raise Fault(400, "messages: the last one must be the user's")


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # clients time out and get killed
            super().handle()

    def do_POST(self):
        api, path = self.server.api, urlsplit(self.path).path
        length = int(self.headers.get("content-length", 0))
        if len(body := self.rfile.read(length)) < length:
            raise ConnectionError
        if path == "/stats":
            return self._send(200, {"count": api.count, "repeats": api.repeats})
        try:
            api.last_headers = self.headers
            api.admit(path, self.headers)
            return self._send(200, api.route(self.command, path, json.loads(body or b"{}")))
        except Fault as fault:
            return self._send(fault.status, fault.body(), fault.retry_after)

    do_GET = do_DELETE = do_POST

    def _send(self, status, reply, retry_after=None):
        if reply is None:
            self.close_connection = True
            return
        body = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response_only(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", len(body))
        self.send_header("request-id", f"req_{self.server.api.count}")
        if retry_after is not None:
            self.send_header("retry-after", retry_after)
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="A loopback stand-in for the Anthropic API.")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--latency", type=float, default=0.0, help="seconds a reply")
    options = parser.parse_args()
    with FakeAnthropic(options.latency, port=options.port, keep_log=False) as fake:
        print(fake.url, flush=True)
        threading.Event().wait()
