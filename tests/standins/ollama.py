"""Ollama, which reads only half a context's worth of a prompt that is too long, and does not say so."""

from tests.standins.openai import OpenAIStandin
from tests.standins.server import json_response


class OllamaStandin(OpenAIStandin):
    def __init__(self):
        super().__init__(key=None)
        self.context = 4096
        self.is_behind_a_proxy = False  # which passes on only /v1

    def handle(self, request):
        if (request.method, request.path) == ("GET", "/api/ps") and not self.is_behind_a_proxy:
            contexts = {"other:latest": 131072, "llama:latest": self.context}
            return json_response({"models": [{"name": a, "context_length": b} for a, b in contexts.items()]})
        return super().handle(request)

    def answer(self, step, body):
        completion = super().answer(step, body) | {"system_fingerprint": "fp_ollama"}
        if completion["usage"]["prompt_tokens"] >= self.context:
            completion["usage"]["prompt_tokens"] = self.context // 2 + 2
        return completion
