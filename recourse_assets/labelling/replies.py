"""Reading raw replies. They are stored first and read afterwards, so a fix here costs nothing."""

import json
import re
from typing import Any, NamedTuple

from pydantic_core import from_json

from recourse_assets.config.labellers import Price
from recourse_assets.labelling.prompts import Task
from recourse_assets.labelling.providers.choice import reply_in
from recourse_assets.labelling.providers.errors import error_in
from recourse_assets.labelling.providers.interface import Reply
from recourse_assets.labelling.store.records import Receipt

REASON_LENGTH = 400
FREE_FAILURES = ("rejected", "unserved")

_ANSWER = re.compile(r"<answer(?:\s+case\s*=\s*[\"']?(\d{1,3})[\"']?)?\s*>([^<]*)</answer>", re.I)
_VALID = {"compare": re.compile(r"[012]"), "score": re.compile(r"10(\.0+)?|[0-9](\.[0-9]+)?")}
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1b]")


class Form(NamedTuple):
    """The shape of reply that was asked for."""

    task: Task = "compare"
    packed: bool = False
    one_token: bool = False


class Reading(NamedTuple):
    """One case's answer with the explanation before it, or else a failure and its explanation."""

    value: float | None
    reason: str = ""
    failure: str | None = None
    chances: tuple[float, ...] | None = None
    """Of the answers 0, 1 and 2, where the model gave them."""


_UNREADABLE = Reading(None, failure="unreadable")


def read_reply(body: bytes, form: Form, slot: int) -> Reading:
    """The answer to the case at position `slot` of the request that `body` replies to."""
    document = _json_object(body)
    if document.get("type") == "error":
        kind, explanation = error_in(document)
        rejected = kind in ("invalid_request_error", "request_too_large")
        return Reading(None, _tidied(explanation), "rejected" if rejected else "unserved")
    reply = reply_in(document)
    if form.one_token and reply.failure in (None, "cut_off"):
        return _digit_in(reply)
    if reply.failure:
        return Reading(None, _tidied(reply.explanation), reply.failure)
    text, start, reading = reply.text, 0, _UNREADABLE
    for tag in _ANSWER.finditer(text):  # the last word counts
        if not form.packed or (tag[1] and int(tag[1]) == slot + 1):
            if _VALID[form.task].fullmatch(value := tag[2].strip(" \n\r\t*")):
                reading = Reading(float(value), _tidied(text[start : tag.start()]))
            else:
                reading = _UNREADABLE
        start = tag.end() if form.packed else 0
    return reading


def _digit_in(reply: Reply) -> Reading:
    """The likeliest digit, not the sampled one. Without probabilities, the digit is certain."""
    tokens = (reply.first_token or {reply.text: 1.0}).items()
    weights = [sum(p for token, p in tokens if token.strip() == digit) for digit in "012"]
    if not (total := sum(weights)):
        return _UNREADABLE
    return Reading(weights.index(max(weights)), chances=tuple(w / total for w in weights))


def receipt_for(order: str, body: bytes, price: Price, provider_id: str | None) -> Receipt:
    """A reply that was served. One that doesn't state its usage is charged the worst case."""
    reply = reply_in(_json_object(body))
    if reply.tokens is None:
        return Receipt(order, body, None, provider_id=provider_id)
    dollars = price.of(*reply.tokens) * reply.surcharge
    return Receipt(order, body, dollars, *reply.tokens, provider_id)


def error_receipt(order: str, kind: str, explanation: str) -> Receipt:
    """A request that was turned away, which is free."""
    error = {"type": "error", "error": {"type": kind, "message": explanation}}
    return Receipt(order, json.dumps(error).encode())


def _json_object(body: bytes) -> dict[str, Any]:
    try:
        document = from_json(body)
    except ValueError:
        return {}
    return document if isinstance(document, dict) else {}


def _tidied(text: str) -> str:
    """One line, which keeps the conclusion if it must be cut."""
    line = " ".join(_NOT_TEXT.sub("", text[-2 * REASON_LENGTH :]).split())
    return line if len(line) <= REASON_LENGTH else "…" + line[1 - REASON_LENGTH :]
