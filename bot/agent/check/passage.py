"""A text as the check sees it: sentences, clauses and the figures in them."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import lru_cache

from bot.agent.check.mentions import Mention, find_mentions
from bot.agent.check.spelling import Plain
from business.settings.schema import Language
from business.text import language_of

_SENTENCE_END = re.compile(r"(?<!\bdr)(?<!\bdra)(?<!\bapprox)(?<!\baprox)[.!?]+(?= |$)|\n")
_CLAUSE_END = re.compile(
    r"[,;|—•]| - |\b(?:and|or|but|while|whereas|plus|e|y|ou|mas|pero|enquanto|mientras|sino)\b"
)
_DENIAL = re.compile(
    r"n't\b|\b(?:not|no|never|cannot|nothing|closed|except|unavailable|taken|full|fully|nao|nunca|nem|ni|sem|"
    r"fechad[oa]s?|exceto|indisponivel|ocupad[oa]s?|lotad[oa]|cerrad[oa]s?|excepto|salvo)\b"
)


@dataclass(frozen=True)
class Part:
    start: int
    end: int


class Passage:
    def __init__(self, original: str, language: Language, day_first: bool | None, *, generous: bool) -> None:
        self.language = language_of(original, ("en", "pt", "es"), language)
        self.plain = Plain(original, self.language, generous=generous)
        self.text = self.plain.text
        self.mentions = find_mentions(self.plain, day_first=day_first)
        self._starts = [mention.start for mention in self.mentions]
        letters = list(self.text)
        for mention in self.mentions:
            letters[mention.start : mention.end] = "\0" * (mention.end - mention.start)
        self.prose = "".join(letters)
        """The text with its figures blanked out."""
        self.sentences = self._split(_SENTENCE_END, Part(0, len(self.text)))
        self._sentence_starts = [sentence.start for sentence in self.sentences]
        self._clauses = {sentence: self._split(_CLAUSE_END, sentence) for sentence in self.sentences}

    def clauses(self, sentence: Part) -> list[Part]:
        return self._clauses[sentence]

    def sentence_at(self, at: int) -> Part:
        return self.sentences[max(0, bisect_right(self._sentence_starts, at) - 1)]

    def clause_at(self, at: int) -> Part:
        clauses = self.clauses(sentence := self.sentence_at(at))
        return (
            clauses[max(0, bisect_right(clauses, at, key=lambda each: each.start) - 1)]
            if clauses
            else sentence
        )

    def mentions_in(self, part: Part, kind: str = "") -> list[Mention]:
        inside = self.mentions[bisect_left(self._starts, part.start) : bisect_left(self._starts, part.end)]
        return [mention for mention in inside if not kind or mention.values(kind)]

    def words(self, part: Part) -> str:
        return self.prose[part.start : part.end]

    def quote(self, part: Part | Mention) -> str:
        return self.plain.quote(part.start, part.end).strip()[:200]

    def denies(self, part: Part) -> bool:
        found = (match[0] for match in _DENIAL.finditer(self.words(part)))
        return any(word != "no" or self.language != "pt" for word in found)  # in Portuguese, "on the"

    def _split(self, ends: re.Pattern[str], whole: Part) -> list[Part]:
        parts, start = [], whole.start
        for match in ends.finditer(self.prose, whole.start, whole.end):
            is_verb = match[0] == "e" and self.plain.quote(*match.span()).lower() != "e"  # "é"
            if not is_verb:
                parts.append(Part(start, match.start()))
                start = match.end()
        parts.append(Part(start, whole.end))
        return [part for part in parts if self.text[part.start : part.end].strip()]


@lru_cache(maxsize=512)  # a business's facts come back with every turn
def read_evidence(text: str, language: Language, day_first: bool) -> Passage:
    return Passage(text, language, day_first, generous=True)
