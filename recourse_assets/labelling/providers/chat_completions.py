"""OpenAI's Chat Completions API, which most servers of local models speak too."""

import math
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from recourse_assets.config.labellers import OpenAILabeller
from recourse_assets.errors import RecourseError
from recourse_assets.labelling.providers.interface import Json, Reply
from recourse_assets.labelling.providers.transport import (
    Clients,
    as_faults,
    fits_a_header,
    timeout_of,
)

if TYPE_CHECKING:
    import httpx2
    from openai import OpenAI

_FAILURES = {"stop": None, "content_filter": "refused", "length": "cut_off"}
_ONE_DIGIT = {
    "response_format": {
        "type": "json_schema",
        "json_schema": {"name": "answer", "schema": {"type": "integer", "enum": [0, 1, 2]}},
    },
    # The most that servers allow. llama.cpp ranks tokens before it applies the constraint.
    "logprobs": True,
    "top_logprobs": 20,
}


@dataclass(frozen=True)
class ChatCompletions:
    labeller: OpenAILabeller
    surcharges = (1.0, 1.0)

    @property
    def settings(self) -> Json:
        return {"api": "chat_completions", **self._parameters}

    def request(self, system: str, prompt: str, max_tokens: int) -> Json:
        return {
            **self._parameters,
            **(_ONE_DIGIT if self.labeller.reply == "token" else {}),
            "max_completion_tokens": max_tokens,
            "messages": [
                {"role": "system", "content": system},
                {"role": "user", "content": prompt},
            ],
        }

    @contextmanager
    def connect(self, name: str) -> Iterator["_Connection"]:
        from openai import OpenAI

        variable = self.labeller.api_key_env
        # Without a stand-in, the SDK would send OPENAI_API_KEY to whichever server this is.
        key = os.environ.get(variable) if variable else "none"
        if not fits_a_header(key):
            raise RecourseError(
                f"Labeller {name!r} needs an API key. Set {variable}, with no space or line break "
                "in it, wherever labelling runs. Nothing was sent."
            )

        def client(http: "httpx2.Client") -> OpenAI:
            return OpenAI(
                api_key=key,
                base_url=self.labeller.base_url,
                max_retries=0,
                timeout=timeout_of(self.labeller.seconds_to_wait),
                http_client=http,
            )

        with closing(Clients(client)) as clients:
            yield _Connection(clients, variable or f"api_key_env in [labellers.{name}]")

    @property
    def _parameters(self) -> Json:
        parameters: Json = {"model": self.labeller.model}
        if self.labeller.effort != "unset":
            parameters["reasoning_effort"] = self.labeller.effort
        if self.labeller.temperature is not None:
            parameters["temperature"] = float(self.labeller.temperature)
        return parameters


def read_completion(completion: Json) -> Reply:
    reply = Reply()
    match completion["choices"]:
        case [{"message": {"refusal": str(said)}}, *_] if said:
            reply = Reply(failure="refused", explanation=said)
        case [{"message": dict(message), "finish_reason": str(end), **rest}, *_]:
            text = message.get("content")
            reply = Reply(
                text if isinstance(text, str) else "",
                _FAILURES.get(end, "unreadable"),
                first_token=_first_token(rest.get("logprobs")),
            )
    match completion.get("usage"):
        case {"prompt_tokens": int(read), "completion_tokens": int(written)}:
            return reply._replace(tokens=(read, written))
    return reply


def _first_token(logprobs: object) -> dict[str, float]:
    chances = {}
    match logprobs:
        case {"content": [{"top_logprobs": [_, *_] as likeliest} as chosen, *_]}:
            for entry in (chosen, *likeliest):
                match entry:
                    case {"token": str(token), "logprob": int(log) | float(log)} if log < 1:
                        chances[token] = math.exp(log)
    return chances


@dataclass(frozen=True)
class _Connection:
    clients: Clients["OpenAI"]
    credentials: str
    batches = None

    def send(self, request: Json) -> tuple[bytes, str | None]:
        with as_faults(self.credentials):
            reply = self.clients.mine().chat.completions.with_raw_response.create(**request)
            return reply.content, reply.request_id
