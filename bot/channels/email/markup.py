"""The text of an HTML mail, with quotations marked as a plain-text mail would mark them."""

import re
from collections.abc import Mapping

from lxml import etree

_BLOCKS = {"blockquote", "div", "h1", "h2", "h3", "h4", "hr", "li", "p", "pre", "table", "tr"}
_UNSEEN = {"script", "style", "title"}
_SIGNATURE_OR_HIDDEN = re.compile(r"signature|display:\s*none", re.IGNORECASE)


class _Reader:
    """A target for lxml's parser, which mends the nesting and, unlike Python's own, is never slow."""

    def __init__(self) -> None:
        self._lines = [""]
        self._open = {"blockquote": 0, "pre": 0}
        self._skipping = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        marks = " ".join(attributes.get(name, "") for name in ("class", "id", "style"))
        # Apple Mail puts the whole reply in an "AppleMailSignature", and names a mere <br> after it too.
        is_marked = _SIGNATURE_OR_HIDDEN.search(marks) and "AppleMail" not in marks and tag != "br"
        if self._skipping or tag in _UNSEEN or is_marked:
            self._skipping += 1
        else:
            self._boundary(tag, 1)

    def end(self, tag: str) -> None:
        if self._skipping:
            self._skipping -= 1
        elif tag != "br":
            self._boundary(tag, -1)

    def _boundary(self, tag: str, step: int) -> None:
        if tag in self._open:
            self._open[tag] += step
        if tag == "br" or (tag in _BLOCKS and self._lines[-1].strip()):
            self._lines.append("")
        elif tag == "td":
            self._lines[-1] += " "

    def data(self, text: str) -> None:
        if self._skipping:
            return
        for number, line in enumerate(text.split("\n") if self._open["pre"] else [text]):
            if number:
                self._lines.append("")
            if self._open["blockquote"] and line.strip() and not self._lines[-1].strip():
                self._lines[-1] = "> "
            self._lines[-1] += line

    def close(self) -> str:
        return "\n".join(" ".join(line.split()) for line in self._lines)


def text_of_html(html: str) -> str:
    # The type stubs ask for every callback, though lxml needs only some.
    parser = etree.HTMLParser(target=_Reader(), encoding="utf-8")  # type: ignore[call-overload]
    parser.feed(html.replace("\0", "").encode(errors="replace") or b" ")
    return str(parser.close())
