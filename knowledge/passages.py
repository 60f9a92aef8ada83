"""The unit of knowledge: a piece of one document that can be quoted alone."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Passage:
    name: str
    """An FAQ entry's id, or `FILE#N`."""
    file: str
    """The path under `knowledge/`, or a web page's address."""
    text: str
    """The source's own words, fit to send to a customer. Of an FAQ entry, the answer."""
    questions: tuple[str, ...] = ()
    """Every wording of an FAQ entry's question. Empty for other passages."""
    heading: str = ""
    """The headings above the passage, outermost first, joined by " > "."""
    page: int | None = None

    @property
    def title(self) -> str:
        """What to call the passage when it is offered as a choice."""
        if self.questions:
            return self.questions[0]
        return self.heading.rpartition(" > ")[2] or self.text.partition("\n")[0]
