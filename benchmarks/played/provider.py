"""A provider whose answers are written by hand, or by a model at a prompt, in a folder.

Each request becomes a file in `main/` or `verifier/`. Its answer is the file of the same name in `answers/`:
the verifier's text as it stands, and for the main model JSON, {"text": "...", "calls": [{"name": "...",
"input": {...}}]}. The system prompt and the tools, which many requests share, are in `prefixes/`.
"""

import base64
import hashlib
import json
import re
from io import BytesIO
from pathlib import Path

from PIL import Image

from tests.standins.anthropic import AnthropicStandin
from tests.standins.model import Step, fail, say, text_in

_MANY_SOURCES = re.compile(r'(?:<source id="\w+" kind="(?:setting|document)">[^<]*</source>\n){20,}')


class PlayedProvider(AnthropicStandin):
    def __init__(self, folder: Path) -> None:
        super().__init__(thinking=False)
        self.folder = folder
        for name in ("main", "verifier", "answers", "prefixes"):
            (folder / name).mkdir(parents=True, exist_ok=True)
        self.case = ""
        self.awaited: Path | None = None
        """The answer that the case under way lacks. Its later requests then fail."""
        self.verifier = lambda body: self.play("verifier", body)

    def play(self, role: str, body: dict) -> Step:
        prefix = f"{text_in(body['system'])}\n\n# Tools\n\n{json.dumps(body.get('tools', []))}\n"
        prefix_name = self._save("prefixes", role, prefix)
        blocks = (
            f"## {one['role']}\n{self._shown(block)}" for one in body["messages"] for block in one["content"]
        )
        if self.awaited:
            return fail(400)
        name = self._save(
            role, self.case, f"System prompt and tools: prefixes/{prefix_name}\n\n" + "\n\n".join(blocks)
        )
        if not (answer := self.folder / "answers" / name).exists():
            self.awaited = answer
            return fail(400)
        if role == "verifier":
            return say(answer.read_text())
        given = json.loads(answer.read_text())
        return Step(
            given.get("text", ""), tuple((one["name"], one["input"]) for one in given.get("calls", []))
        )

    def _save(self, folder: str, stem: str, text: str) -> str:
        name = f"{stem}-{hashlib.sha256(text.encode()).hexdigest()[:8]}.txt"
        (self.folder / folder / name).write_text(text)
        return name

    def _shown(self, block: dict) -> str:
        match block["type"]:
            case "tool_use":
                return f"Called {block['name']} with {json.dumps(block['input'], ensure_ascii=False)}"
            case "tool_result":
                return f"Tool {'error' if block.get('is_error') else 'result'}:\n{block['content']}"
            case "image":
                data = base64.b64decode(block["source"]["data"])
                name = f"prefixes/{hashlib.sha256(data).hexdigest()[:8]}.png"
                Image.open(BytesIO(data)).save(self.folder / name)
                return f"Image: {name}"
        # Bare text is verified against all of a business's sources, which many requests share too.
        return _MANY_SOURCES.sub(
            lambda run: f"(See prefixes/{self._save('prefixes', 'sources', run[0])})\n", block["text"]
        )
