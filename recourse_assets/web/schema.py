"""The requests that the API takes, described by a dataset's features."""

import json
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, WithJsonSchema, create_model

from recourse_assets.config.features import Feature
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.decision.limits import rule_names
from recourse_assets.planning.advice import Advice
from recourse_assets.planning.inputs import MOST_ALTERNATIVES

MOST_IN_A_BATCH = 100


def _whole_characters(values: dict[str, Any]) -> dict[str, Any]:
    """JSON can spell half a character, which UTF-8 can't. The error for that is a ValueError."""
    json.dumps(values, ensure_ascii=False).encode()
    return values


_Values = Annotated[dict[str, Any], AfterValidator(_whole_characters)]


class _Closed(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class AdviceRequest(_Closed):
    person: _Values
    overrides: _Values = {}
    alternatives: int | None = Field(
        default=None, ge=1, le=MOST_ALTERNATIVES, description="How many plans to look for."
    )
    only_loan: bool = Field(default=False, description="Change nothing but the loan's terms.")
    keep: bool = Field(default=False, description="Record the first plan as issued.")


class Answers(BaseModel):
    advice: list[Advice]


class Refusal(BaseModel):
    detail: str
    field: str = Field(description="The path to what is wrong, such as person.income.")


def request_types(data: Dataset) -> tuple[Any, Any]:
    """Of one question and of a batch. The planner checks the values, and these describe them."""
    question: Any = create_model(
        "AdviceRequest",
        __base__=AdviceRequest,
        person=Annotated[_Values, WithJsonSchema(_person_schema(data))],
        overrides=(Annotated[_Values, WithJsonSchema(_overrides_schema(data))], {}),
    )
    requests = Annotated[list[question], Field(max_length=MOST_IN_A_BATCH)]
    return question, create_model("Batch", __base__=_Closed, requests=requests)


def _person_schema(data: Dataset) -> dict[str, Any]:
    names, key = list(data.config.features), data.config.id
    properties = {name: _value_schema(data.features[name]) for name in names}
    if key:
        properties[key] = {"type": ["string", "null"], "description": "The applicant's id."}
    return {
        "type": "object",
        "description": "Null is a blank. Other keys are ignored.",
        "properties": properties,
        "required": [*names, key] if data.config.plans.overrides else names,
    }


def _value_schema(feature: Feature) -> dict[str, Any]:
    about = {"description": feature.description + f" ({feature.unit})" * bool(feature.unit)}
    if feature.has_levels:
        return about | {"type": ["string", "null"], "enum": [*feature.levels, None]}
    if feature.kind == "binary":
        return about | {"type": ["integer", "boolean", "null"], "minimum": 0, "maximum": 1}
    return about | {"type": ["integer" if feature.kind == "integer" else "number", "null"]}


def _overrides_schema(data: Dataset) -> dict[str, Any]:
    action = {"type": "string", "enum": ["any", "up", "down", "fixed"]}
    return {
        "type": "object",
        "description": "Personal rules, which replace the dataset's.",
        "properties": {
            name: action if name.startswith("action.") else {"type": "number"}
            for name in rule_names(data)
        },
        "additionalProperties": False,
    }
