"""Advice as JSON, for one person or a batch."""

import time
from dataclasses import replace
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError

from recourse_assets.errors import FieldError, RecourseError
from recourse_assets.planning.advice import Advice
from recourse_assets.web.metrics import Metrics
from recourse_assets.web.schema import AdviceRequest, Answers, Refusal, request_types
from recourse_assets.web.service import Service
from recourse_assets.web.site import as_json

SECONDS_FOR_A_BATCH = 10.0
OUT_OF_TIME = "The batch ran out of time, so no plan was sought. Ask for this person again."
_NOT_JSON = "Send one JSON object, with the header `Content-Type: application/json`."


def add_api(app: FastAPI, service: Service, metrics: Metrics) -> None:
    one, batch = request_types(service.data)
    refusals: dict[Any, Any] = {422: {"model": Refusal, "description": "A field is wrong."}}

    def send(question: AdviceRequest, advice: Advice) -> dict[str, Any]:
        if question.keep and service.issue:
            service.issue(advice, service.id_of(question.person))
        metrics.count_advice(advice.status)
        return advice.to_dict()

    @app.post("/v1/advice", response_model=Advice, responses=refusals)
    def advise(question: one) -> Response:  # type: ignore[valid-type]
        """One person's decision, reasons and plans."""
        return as_json(send(question, _answer(service, question)))

    @app.post("/v1/advice/batch", response_model=Answers, responses=refusals)
    def advise_each(questions: batch) -> Response:  # type: ignore[valid-type]
        """The same for several, in their order. One wrong field refuses them all."""
        deadline = time.monotonic() + SECONDS_FOR_A_BATCH
        requests = questions.requests  # type: ignore[attr-defined]
        answers = [
            _answer(service, question, f"requests.{place}.", time.monotonic() < deadline)
            for place, question in enumerate(requests)
        ]
        return as_json({"advice": list(map(send, requests, answers))})

    @app.exception_handler(FieldError)
    async def refuse_a_value(request: Request, fault: FieldError) -> Response:
        return as_json({"detail": str(fault), "field": fault.field}, 422)

    @app.exception_handler(RequestValidationError)
    async def refuse_a_shape(request: Request, faults: RequestValidationError) -> Response:
        fault = faults.errors()[0]
        field = "" if fault["type"] == "json_invalid" else ".".join(map(str, fault["loc"][1:]))
        detail = f"{field}: {fault['msg']}." if field else _NOT_JSON
        return await refuse_a_value(request, FieldError(detail, field or "body"))


def _answer(
    service: Service, question: AdviceRequest, path: str = "", in_time: bool = True
) -> Advice:
    """`path` leads to the question, in the body."""
    person, overrides = question.person, question.overrides
    if question.keep and not service.issue:
        raise FieldError("Keeping a plan needs a home, and this serves a bundle.", f"{path}keep")
    try:
        if in_time:
            return service.advise(person, overrides, question.alternatives, question.only_loan)
        advice = service.planner.assess(person)
        return replace(advice, note=OUT_OF_TIME) if advice.status == "declined" else advice
    except RecourseError as error:
        name = error.field if isinstance(error, FieldError) else None
        raise FieldError(str(error), path + _path_to(name, question, service)) from error


def _path_to(name: str | None, question: AdviceRequest, service: Service) -> str:
    if not name:
        return "person"
    if name in question.overrides:
        return f"overrides.{name}"
    return f"person.{name}" if name in (*service.data.features, service.data.config.id) else name
