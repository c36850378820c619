"""Questions, the keys that their answers are stored under, and the requests that ask them."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

from recourse_assets.config.labellers import AnthropicLabeller
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.labelling.prompts import Task, system_prompt, user_prompt

MAX_TOKENS_FOR_ONE = 2000
MAX_TOKENS_FOR_EACH_MORE = 300


class Questions:
    """A set of cases to put to one model under one prompt.

    A key covers all that shapes an answer and nothing else. It leaves out which cases share a
    request, so more pairs or another chunk size never make an old case new, and `max_tokens`,
    which can only cut an answer off.
    """

    def __init__(self, task: Task, labeller: AnthropicLabeller, data: Dataset) -> None:
        self.task, self.labeller = task, labeller
        self.system = system_prompt(task, labeller, data)
        self.cases: dict[str, str] = {}
        self._settings = _request_settings(labeller)
        shared = json.dumps([self._settings, self.system], sort_keys=True)
        self._shared_hash = hashlib.sha256(shared.encode())

    def add(self, case: str, vote: int) -> str:
        digest = self._shared_hash.copy()
        digest.update(f"\n{vote}\n{case}".encode())
        key = digest.hexdigest()
        self.cases[key] = case
        return key

    def packs(self, keys: Sequence[str]) -> list[list[str]]:
        """The keys split into requests. Votes on one case never share one, to stay independent."""
        size, packs = self.labeller.pairs_per_request, []
        filling: list[str] = []
        for key in keys:
            if len(filling) in (0, size) or any(self.cases[k] == self.cases[key] for k in filling):
                filling = []
                packs.append(filling)
            filling.append(key)
        return packs

    def request(self, keys: Sequence[str]) -> dict[str, Any]:
        """The body of a Messages request."""
        content = user_prompt([self.cases[key] for key in keys])
        return self._settings | {
            "max_tokens": self.max_tokens(len(keys)),
            "system": self.system,
            "messages": [{"role": "user", "content": content}],
        }

    def prompt_bytes(self, keys: Sequence[str]) -> int:
        return len((self.system + user_prompt([self.cases[key] for key in keys])).encode())

    def max_tokens(self, cases: int) -> int:
        default = MAX_TOKENS_FOR_ONE + MAX_TOKENS_FOR_EACH_MORE * (cases - 1)
        return self.labeller.max_tokens or default


def _request_settings(labeller: AnthropicLabeller) -> dict[str, Any]:
    settings: dict[str, Any] = {"model": labeller.model}
    if labeller.effort != "unset":
        settings["output_config"] = {"effort": labeller.effort}
    if labeller.thinking is not None:
        settings["thinking"] = {"type": labeller.thinking}
    if labeller.temperature is not None:
        settings["temperature"] = float(labeller.temperature)
    return settings
