"""The text of an HTML mail, with quotations and the signature marked as a plain-text mail would mark them."""

import re
from collections.abc import Mapping

from lxml import etree

from bot.channels.email.signatures import DELIMITER

_BLOCKS = {"blockquote", "div", "h1", "h2", "h3", "h4", "hr", "li", "p", "pre", "table", "tr"}
_UNSEEN = {"script", "style", "title"}
_HIDDEN = re.compile(r"display:\s*none", re.IGNORECASE)


class _Reader:
    """Collects text as a target of lxml's parser, which mends nesting and, unlike Python's, is never slow."""

    def __init__(self) -> None:
        self._lines = [""]
        self._open = {"blockquote": 0, "pre": 0}
        self._skipping = 0
        self._is_signed = False

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if self._skipping or tag in _UNSEEN or _HIDDEN.search(attributes.get("style", "")):
            self._skipping += 1
            return
        self._boundary(tag, 1)
        marks = f"{attributes.get('class', '')} {attributes.get('id', '')}".lower()
        # Apple Mail puts the whole reply in an "AppleMailSignature", and names a mere <br> after it too.
        is_signature = "signature" in marks and "applemail" not in marks and tag == "div"
        if is_signature and not self._open["blockquote"] and not self._is_signed:
            self._lines += ["", DELIMITER, ""] if self._lines[-1].strip() else [DELIMITER, ""]
            self._is_signed = True

    def end(self, tag: str) -> None:
        if self._skipping:
            self._skipping -= 1
        elif tag != "br":
            self._boundary(tag, -1)

    def _boundary(self, tag: str, step: int) -> None:
        if tag in self._open:
            self._open[tag] += step
        if tag == "br" and self._open["blockquote"] and not self._lines[-1].strip():
            self._lines[-1:] = [">", ""]
        elif tag == "br" or (tag in _BLOCKS and self._lines[-1].strip()):
            self._lines.append("")
        elif tag in ("td", "th"):
            self._lines[-1] += " "

    def data(self, text: str) -> None:
        if self._skipping:
            return
        for number, line in enumerate(text.split("\n") if self._open["pre"] else [text]):
            if number:
                self._boundary("br", 1)
            if self._open["blockquote"] and line.strip() and not self._lines[-1].strip():
                self._lines[-1] = "> "
            self._lines[-1] += line

    def close(self) -> str:
        return "\n".join(line if line == DELIMITER else " ".join(line.split()) for line in self._lines)


def text_of_html(html: str) -> str:
    # The type stubs ask for every callback, though lxml needs only some.
    parser = etree.HTMLParser(target=_Reader(), encoding="utf-8", huge_tree=True)  # type: ignore[call-overload]
    parser.feed(html.replace("\0", "").encode(errors="replace") or b" ")
    return str(parser.close())
