"""The fake API behind other doors: Chat Completions, Bedrock, Vertex AI and federated sign-in."""

import math

from recourse_assets_tests.fake_anthropic import FakeAnthropic, Fault
from recourse_assets_tests.fake_judge import cases_in

FINISH_REASONS = {"end_turn": "stop", "max_tokens": "length", "refusal": "content_filter"}


class FakeChat(FakeAnthropic):
    """It takes any key while `key` is None. `odds(case)` gives the first token's probabilities."""

    def __init__(self):
        super().__init__()
        self.key, self.odds, self.chats = None, None, []

    def admit(self, path, headers):
        if self.key and headers.get("authorization") != f"Bearer {self.key}":
            raise Fault(401, "incorrect key")

    def route(self, method, path, body):
        if path != "/v1/chat/completions":
            raise Fault(404, "not found")
        self.chats.append(body)
        system, user = body["messages"]
        request = {"model": "claude-haiku-5-5", "system": system["content"], "messages": [user]}
        message = self._live(request | {"max_tokens": body["max_completion_tokens"]})
        if not (isinstance(message, dict) and message):
            return message
        choice = {
            "message": {"role": "assistant", "content": message["content"][-1]["text"]},
            "finish_reason": FINISH_REASONS[message["stop_reason"]],
        }
        if body.get("logprobs"):
            choice |= self._one_token(*cases_in(request))
        read, written = (message["usage"][f"{way}_tokens"] for way in ("input", "output"))
        return {"choices": [choice], "usage": {"prompt_tokens": read, "completion_tokens": written}}

    def _one_token(self, case):
        if not self.odds:
            return {"message": {"content": str(self.judge(case))}, "logprobs": None}
        top = [{"token": token, "logprob": math.log(p)} for token, p in self.odds(case).items()]
        return {
            "message": {"content": top[-1]["token"]},
            "logprobs": {"content": [top[-1] | {"top_logprobs": top}]},
        }


class FakeCloud(FakeAnthropic):
    """It takes any signature or token, and keeps the last path and headers to be looked at."""

    sign_ins = 0

    def admit(self, path, headers):
        self.last_path = path

    def route(self, method, path, body):
        if path == "/v1/oauth/token":
            self.sign_ins += 1
            return {"access_token": f"token-{self.sign_ins}", "expires_in": 1}
        if path.endswith(":rawPredict"):
            del body["anthropic_version"]
            return self._live(body | {"model": path.removesuffix(":rawPredict").split("/")[-1]})
        return super().route(method, path.removeprefix("/anthropic"), body)
