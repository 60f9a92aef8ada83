"""The text of an HTML mail, with quotations marked as a plain-text mail would mark them."""

import re
from html.parser import HTMLParser

_BLOCKS = {"blockquote", "div", "h1", "h2", "h3", "h4", "hr", "li", "p", "pre", "table", "tr"}
_UNSEEN = {"script", "style", "title"}
_SIGNATURE_OR_HIDDEN = re.compile(r"signature|display:\s*none", re.IGNORECASE)
_EMPTY = {"br", "hr", "img", "input", "link", "meta"}


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.lines = [""]
        self._open = {"blockquote": 0, "pre": 0}
        self._skipped, self._skip_depth = "", 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        # Apple Mail gives the id "lineBreakAtBeginningOfSignature" to a mere <br>.
        marks = " ".join(value or "" for name, value in attrs if name in ("class", "id", "style"))
        is_skipped = tag in _UNSEEN or (_SIGNATURE_OR_HIDDEN.search(marks) and "AppleMail" not in marks)
        if self._skipped:
            self._skip_depth += tag == self._skipped
        elif is_skipped and tag not in _EMPTY:
            self._skipped, self._skip_depth = tag, 1
        else:
            self._boundary(tag, 1)

    def handle_endtag(self, tag: str) -> None:
        if tag == self._skipped:
            self._skip_depth -= 1
            self._skipped = tag if self._skip_depth else ""
        elif not self._skipped and tag != "br":
            self._boundary(tag, -1)

    def _boundary(self, tag: str, step: int) -> None:
        if tag in self._open:
            self._open[tag] = max(0, self._open[tag] + step)
        if tag == "br" or (tag in _BLOCKS and self.lines[-1].strip()):
            self.lines.append("")
        elif tag == "td":
            self.lines[-1] += " "

    def handle_data(self, data: str) -> None:
        if self._skipped:
            return
        for number, line in enumerate(data.split("\n") if self._open["pre"] else [re.sub(r"\s+", " ", data)]):
            if number:
                self.lines.append("")
            if self._open["blockquote"] and line.strip() and not self.lines[-1].strip():
                self.lines[-1] = "> "
            self.lines[-1] += line


def text_of_html(html: str) -> str:
    reader = _Reader()
    reader.feed(html)
    reader.close()
    return "\n".join(" ".join(line.split()) for line in reader.lines)
