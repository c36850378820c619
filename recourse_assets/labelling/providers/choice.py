"""Which API a labeller speaks, and which a stored reply came from."""

from recourse_assets.config.labellers import ModelLabeller
from recourse_assets.labelling.providers.chat_completions import ChatCompletions, read_completion
from recourse_assets.labelling.providers.interface import Json, Provider, Reply
from recourse_assets.labelling.providers.messages import Messages, read_message


def provider_of(labeller: ModelLabeller) -> Provider:
    return Messages(labeller) if labeller.kind == "anthropic" else ChatCompletions(labeller)


def reply_in(document: Json) -> Reply:
    return read_completion(document) if "choices" in document else read_message(document)
