"""Questions, the keys that their answers are stored under, and the requests that ask them."""

import hashlib
import json
from collections.abc import Sequence

from recourse_assets.config.labellers import ModelLabeller
from recourse_assets.datasets.dataset import Dataset
from recourse_assets.labelling.prompts import Task, system_prompt, user_prompt
from recourse_assets.labelling.providers.choice import provider_of
from recourse_assets.labelling.providers.interface import Json
from recourse_assets.labelling.replies import Form


class Questions:
    """A set of cases to put to one model under one prompt.

    A key covers all that shapes an answer and nothing else. It leaves out which cases share a
    request, so more pairs or another chunk size never make an old case new, and `max_tokens`,
    which can only cut an answer off.
    """

    def __init__(self, task: Task, labeller: ModelLabeller, data: Dataset) -> None:
        if task == "score" and labeller.reply == "token":  # a score is more than one digit
            labeller = labeller.model_copy(update={"reply": "explanation"})
        self.labeller, self.provider = labeller, provider_of(labeller)
        self.form = Form(task, labeller.pairs_per_request > 1, labeller.reply == "token")
        self.system = system_prompt(task, labeller, data)
        self.cases: dict[str, str] = {}
        shared = json.dumps([self.provider.settings, self.system], sort_keys=True)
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

    def request(self, keys: Sequence[str]) -> Json:
        prompt = user_prompt([self.cases[key] for key in keys])
        return self.provider.request(self.system, prompt, self.labeller.tokens_allowed(len(keys)))

    def prompt_bytes(self, keys: Sequence[str]) -> int:
        return len((self.system + user_prompt([self.cases[key] for key in keys])).encode())
