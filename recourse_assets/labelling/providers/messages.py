"""Anthropic's Messages API: its own, and on Amazon Bedrock and Google's Vertex AI."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from recourse_assets.config.labellers import AnthropicLabeller
from recourse_assets.errors import RecourseError
from recourse_assets.labelling.providers.interface import Json, Reply
from recourse_assets.labelling.providers.message_batches import MessageBatches
from recourse_assets.labelling.providers.transport import (
    Clients,
    as_faults,
    fits_a_header,
    new_connection,
    timeout_of,
)

US_ONLY_SURCHARGE = 1.1

_FAILURES = {"end_turn": None, "refusal": "refused", "max_tokens": "cut_off"}
_CREDENTIALS = {
    "anthropic": "ANTHROPIC_API_KEY",
    "bedrock": "the AWS credentials",
    "vertex": "Google's application default credentials",
}


@dataclass(frozen=True)
class Messages:
    labeller: AnthropicLabeller

    @property
    def settings(self) -> Json:
        labeller = self.labeller
        settings: Json = {"model": labeller.model}
        if labeller.effort != "unset":
            settings["output_config"] = {"effort": labeller.effort}
        if labeller.thinking is not None:
            settings["thinking"] = {"type": labeller.thinking}
        if labeller.temperature is not None:
            settings["temperature"] = float(labeller.temperature)
        return settings

    @property
    def surcharges(self) -> tuple[float, float]:
        """A request that names no place runs where its workspace says, which may be the US."""
        place = self.labeller.inference_geo
        if place == "global" or self.labeller.platform != "anthropic":
            return 1, 1
        return US_ONLY_SURCHARGE if place == "us" else 1, US_ONLY_SURCHARGE

    def request(self, system: str, prompt: str, max_tokens: int) -> Json:
        place = self.labeller.inference_geo
        return {
            **self.settings,
            **({"inference_geo": place} if place else {}),
            "max_tokens": max_tokens,
            "system": system,
            "messages": [{"role": "user", "content": prompt}],
        }

    @contextmanager
    def connect(self, name: str) -> Iterator["_Connection"]:
        platform = self.labeller.platform
        try:
            client = _client(self.labeller)
        except ImportError as error:
            raise RecourseError(
                f"Labeller {name!r} needs {error.name}: pip install 'recourse-assets[{platform}]'."
            ) from error
        except Exception as error:  # each cloud's library has errors of its own
            raise RecourseError(
                f"Labeller {name!r}: can't set up the API client: {error}"
            ) from error
        with client, closing(Clients(lambda http: client.copy(http_client=http))) as clients:
            if platform == "anthropic" and not (
                client.credentials or fits_a_header(client.api_key or client.auth_token)
            ):
                raise RecourseError(
                    f"Labeller {name!r} needs an Anthropic API key. Set ANTHROPIC_API_KEY, with no "
                    "space or line break in it, wherever labelling runs. Nothing was sent."
                )
            yield _Connection(clients, platform)


def read_message(message: Json) -> Reply:
    reply = Reply(_text_of(message), _FAILURES.get(str(message.get("stop_reason")), "unreadable"))
    if isinstance(details := message.get("stop_details"), dict):
        said = [str(details[key]) for key in ("category", "explanation") if details.get(key)]
        reply = reply._replace(explanation=": ".join(said))
    match message.get("usage"):
        case {"input_tokens": int(read), "output_tokens": int(written), **rest}:
            # No caching is asked for, but a server that caches by itself counts those apart.
            cached = (rest.get(f"cache_{use}_input_tokens") for use in ("read", "creation"))
            read += sum(count for count in cached if isinstance(count, int))
            surcharge = US_ONLY_SURCHARGE if rest.get("inference_geo") == "us" else 1
            return reply._replace(tokens=(read, written), surcharge=surcharge)
    return reply


def _text_of(message: Json) -> str:
    try:
        return "".join([block["text"] for block in message["content"] if block["type"] == "text"])
    except (KeyError, TypeError):
        return ""


@dataclass(frozen=True)
class _Connection:
    clients: Clients[Any]
    platform: str

    @property
    def batches(self) -> MessageBatches | None:
        if self.platform != "anthropic":
            return None
        return MessageBatches(self.clients.mine(), _CREDENTIALS[self.platform])

    def send(self, request: Json) -> tuple[bytes, str | None]:
        # The SDK no longer has an argument for it, though older models still take one.
        extra = {"temperature": request.pop("temperature")} if "temperature" in request else None
        with as_faults(_CREDENTIALS[self.platform]):
            create = self.clients.mine().messages.with_raw_response.create
            reply = create(**request, extra_body=extra)
            return reply.read(), reply.request_id


def _client(labeller: AnthropicLabeller) -> Any:
    import anthropic

    options: Json = {
        "base_url": labeller.base_url,
        "max_retries": 0,
        "timeout": timeout_of(labeller.seconds_to_wait),
        "http_client": new_connection(),
        "open_telemetry": False,
    }
    if labeller.workspace:
        options["default_headers"] = {"anthropic-workspace-id": labeller.workspace}
    if labeller.platform == "bedrock":
        import boto3  # noqa: F401  (the SDK would miss it only as it signs)

        return anthropic.AnthropicBedrockMantle(aws_region=labeller.region, **options)
    if labeller.platform == "vertex":
        import google.auth

        # Found once, here, so that the threads share a token.
        found, project = google.auth.default(["https://www.googleapis.com/auth/cloud-platform"])
        given = {"region": labeller.region, "project_id": labeller.project or project}
        options |= {key: value for key, value in given.items() if value}
        return anthropic.AnthropicVertex(credentials=found, **options)
    return anthropic.Anthropic(**options)
