"""Mending chat spelling: shorthand such as "tmrw", and typos such as "apointment"."""

from collections.abc import Callable

from rapidfuzz import process
from rapidfuzz.distance import OSA

from business.text.languages import table


def is_slip(typed: str, meant: str) -> bool:
    """Whether one word is the other with a typo. Short words are too easily other words."""
    if len(meant) <= 4 and len(typed) == len(meant):
        return sorted(typed) == sorted(meant) and OSA.distance(typed, meant) <= 1
    return len(typed) >= 3 and OSA.distance(typed, meant) <= (2 if len(meant) >= 11 else 1)


class Speller:
    """Mends folded words by the lists in a topic's [spelling] table.

    short      shorthand and what it stands for, as in "pls plz = please"
    misspelt   the words that are worth recognising despite a typo
    correct    real words that would pass for a typo of one of those
    """

    def __init__(self, topic: str, is_typo: Callable[[str, str], bool] = is_slip) -> None:
        listed = table(topic, "spelling")
        pairs = (entry.split(" = ") for entry in listed["short"])
        self._short = {short: full for shorts, full in pairs for short in shorts.split()}
        self._correct = {*self._short, *listed["correct"]}
        self._misspelt = listed["misspelt"]
        self._is_typo = is_typo

    def mend(self, word: str) -> str:
        if word not in self._correct:
            nearest = process.extractOne(word, self._misspelt, scorer=OSA.distance, score_cutoff=2)
            word = nearest[0] if nearest and self._is_typo(word, nearest[0]) else word
        return self._short.get(word, word)
