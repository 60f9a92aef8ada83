"""Which of the days and times in a message the writer wants: "I can't do Monday, how about Friday"."""

from collections.abc import Sequence
from typing import TypeVar

from business.when.mentions import Day, Mention
from business.when.sentence import Sentence

Kind = TypeVar("Kind", bound=Mention)

_LINK = r"(?:<linking> ?){0,3}"
_BOUND = "(?:<after>|<before>)"
# Words of the same clause, up to the next thing asked for.
_SAME_CLAUSE = r"(?: (?!<wanting>|<day>|<time>|<part>)[\w']+){0,6}"


class Wishes:
    def __init__(self, sentence: Sentence, mentions: Sequence[Mention]) -> None:
        self.sentence = sentence
        self._refused: list[Mention] = []
        self._asides: list[Mention] = []
        self._spared: list[Mention] = []
        for phrase in self._phrases(sorted(mentions, key=lambda mention: mention.start)):
            if self._is_refused(phrase):
                self._refused += phrase
                # "Not Monday morning" says nothing against Monday.
                if any(not isinstance(mention, Day) for mention in phrase):
                    self._spared += [mention for mention in phrase if isinstance(mention, Day)]
            elif sentence.before(phrase[0].start, "<aside>" + _SAME_CLAUSE):
                self._asides += phrase

    def refuses(self, mention: Mention) -> bool:
        return mention in self._refused

    def wanted(self, mentions: Sequence[Kind]) -> list[Kind]:
        """Those not refused. One that only gives a reason ("because I work at 5") yields to the others."""
        kept = [mention for mention in mentions if mention not in self._refused]
        return [mention for mention in kept if mention not in self._asides] or kept

    def spared(self, days: Sequence[Day]) -> list[Day]:
        return [day for day in days if day in self._spared]

    def _phrases(self, mentions: list[Mention]) -> list[list[Mention]]:
        """Mentions that stand or fall together: "Monday at 3", "Monday or Tuesday"."""
        phrases: list[list[Mention]] = []
        for mention in mentions:
            last = phrases[-1][-1] if phrases else None
            gap = rf"(?:<or>|<and>) ?{_LINK}"
            if type(last) is not type(mention):
                gap += rf"|{_LINK}{_BOUND}?"
            if last and self.sentence.between(min(last.end, mention.start), mention.start, gap):
                phrases[-1].append(mention)
            else:
                phrases.append([mention])
        return phrases

    def _is_refused(self, phrase: list[Mention]) -> bool:
        before, start, end = self.sentence.before, phrase[0].start, phrase[-1].end
        if before(start, "<refusing>" + _SAME_CLAUSE) and not before(start, "<harmless>" + _SAME_CLAUSE):
            # In "Monday I can't Friday is fine", the refusal belongs to Monday.
            return not before(start, r"(?:<day>|<time>) <refused>")
        if before(start, rf"(?:<day>|<time>|<part>)(?:,| <and>) <denying>(?: <linking>){{0,2}}"):
            return not before(start, r"<day>, no")  # which is also "Tuesday, no Wednesday"
        refusal = self.sentence.after(end, "<refused>")
        if not refusal:
            return False
        # In "Friday I can't do Monday", it belongs to what follows.
        return not self.sentence.after(
            refusal.end(), r"(?:do |make |make it |come )(?:<linking> )*(?:<day>|<time>)"
        )
