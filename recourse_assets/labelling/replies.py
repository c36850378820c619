"""Reading raw replies. They are stored first and read afterwards, so a fix here costs nothing."""

import json
import re
from typing import Any, NamedTuple

from pydantic_core import from_json

from recourse_assets.config.labellers import Price
from recourse_assets.labelling.prices import dollars
from recourse_assets.labelling.prompts import Task
from recourse_assets.labelling.store.records import Receipt

REASON_LENGTH = 400
FREE_FAILURES = ("rejected", "unserved")

_ANSWER = re.compile(r"<answer(?:\s+case\s*=\s*[\"']?(\d{1,3})[\"']?)?\s*>([^<]*)</answer>", re.I)
_VALID = {"compare": re.compile(r"[012]"), "score": re.compile(r"10(\.0+)?|[0-9](\.[0-9]+)?")}
_STOPS = {"refusal": "refused", "max_tokens": "cut_off"}
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1b]")


class Reading(NamedTuple):
    """One case's answer with the reasoning before it, or else the cause of failure."""

    value: float | None
    reason: str = ""
    failure: str | None = None


_UNREADABLE = Reading(None, failure="unreadable")


def read_reply(body: bytes, task: Task, slot: int, *, packed: bool) -> Reading:
    """The answer to the case at position `slot` of the request that `body` replies to."""
    message = _json_object(body)
    if message.get("type") == "error":
        kind, explanation = error_in(message)
        rejected = kind in ("invalid_request_error", "request_too_large")
        return Reading(None, explanation, "rejected" if rejected else "unserved")
    stop = message.get("stop_reason")
    if stop != "end_turn":
        return Reading(None, failure=_STOPS.get(str(stop), "unreadable"))
    text, start, reading = _text_of(message), 0, _UNREADABLE
    for tag in _ANSWER.finditer(text):  # the last word counts
        if not packed or (tag[1] and int(tag[1]) == slot + 1):
            if _VALID[task].fullmatch(value := tag[2].strip(" \n\r\t*")):
                reading = Reading(float(value), _tidied(text[start : tag.start()]))
            else:
                reading = _UNREADABLE
        start = tag.end() if packed else 0
    return reading


def receipt_for(order: str, body: bytes, price: Price, provider_id: str | None) -> Receipt:
    """A reply that was served. One that doesn't state its usage is charged the worst case."""
    match _json_object(body):
        case {"usage": {"input_tokens": int(read), "output_tokens": int(written)}}:
            return Receipt(order, body, dollars(price, read, written), read, written, provider_id)
    return Receipt(order, body, None, provider_id=provider_id)


def error_receipt(order: str, kind: str, explanation: str) -> Receipt:
    """A request that was turned away, which is free."""
    error = {"type": "error", "error": {"type": kind, "message": explanation}}
    return Receipt(order, json.dumps(error).encode())


def error_in(document: object) -> tuple[str, str]:
    """The type and message of one of the API's error objects."""
    match document:
        case {"error": {"type": str(kind), "message": str(explanation)}}:
            return kind, _tidied(explanation)
    return "api_error", "no explanation was given"


def _json_object(body: bytes) -> dict[str, Any]:
    try:
        document = from_json(body)
    except ValueError:
        return {}
    return document if isinstance(document, dict) else {}


def _text_of(message: dict[str, Any]) -> str:
    try:
        return "".join([block["text"] for block in message["content"] if block["type"] == "text"])
    except (KeyError, TypeError):
        return ""


def _tidied(text: str) -> str:
    """One line, which keeps the conclusion if it must be cut."""
    line = " ".join(_NOT_TEXT.sub("", text[-2 * REASON_LENGTH :]).split())
    return line if len(line) <= REASON_LENGTH else "…" + line[1 - REASON_LENGTH :]
