"""Reading a typed answer to "how was your visit?". One complaint outweighs any praise around it."""

import re
from typing import Literal

from bot.language.intents import is_question, without_courtesies
from business.text import clauses, fold, sentences, words
from business.text.languages import compiler, lists

Rating = Literal["happy", "neutral", "unhappy"]

_pattern = compiler(lists("opinions"), r"\b", r"\b")
_SCORE = re.compile(
    r"(?<![\d/])(?:(\d{1,2}) ?(?:/|out of|de) ?(5|10)|(\d) (?:stars?|estrel+as?)|nota (\d{1,2}))(?![\d/])"
)
_ASIDE = (
    r"(?:<aside.despite> )?(?:<aside.the> )?(?:<aside.bad> )?<aside.journey>(?: <aside.where>)?"
    r"(?: <aside.was>(?: (?!<aside.ends>)\w+){1,3})?|<aside.themselves>"
)
_HAPPY_SIGNS = re.compile("[👍👌😀😃😄😁😊🙂😍🥰❤💚💙👏🙌]")
_UNHAPPY_SIGNS = re.compile("[👎😞😟😠😡🤬😢😭🙁☹😒😤]")
_WORST_FIRST: tuple[Rating, ...] = ("unhappy", "happy", "neutral")
# A list of phrases, the rating that they give, and the rating when they are negated.
_MEANINGS: tuple[tuple[str, Rating, Rating], ...] = (
    ("good", "happy", "unhappy"),
    ("middling", "neutral", "unhappy"),
    ("bad", "unhappy", "neutral"),
)
NEGATION_REACHES = 4  # words


def read_opinion(text: str, *, just_asked: bool = True) -> Rating | None:
    """The rating that the text gives, if any. Unless the question was just asked, it must name the visit."""
    found: set[Rating | None] = set()
    for statement in _statements(text):
        first, *objections = _phrases("contrast").split(statement)
        found.add(_of_clause(first, just_asked))
        for objection in objections:
            # Whatever follows "great, but" is a reservation, even in words that are not listed.
            is_reservation = found & {"happy", "neutral"} and not _phrases("wish").search(objection)
            unlisted: Rating | None = "unhappy" if is_reservation and not _is_bare(objection) else None
            found.add(_of_clause(objection, just_asked) or unlisted)
    if just_asked:
        found.add(_of_score(fold(text)))
        only_signs = not is_question(text) and _is_bare(" ".join(words(text)))
        found.add("unhappy" if _UNHAPPY_SIGNS.search(text) and only_signs else None)
        found.add("happy" if _HAPPY_SIGNS.search(text) and only_signs else None)
    return next((rating for rating in _WORST_FIRST if rating in found), None)


def requests_in(text: str) -> list[str]:
    """The clauses that ask for something, which thanks alone would leave unanswered."""
    return [clause for clause in clauses(text) if _asks(clause) and without_courtesies(clause)]


def remarks_in(text: str) -> list[str]:
    """The clauses that are neither a verdict nor a request, such as "the filling fell out"."""
    # Whole sentences go, as "if I come on Friday," is part of the question.
    told = "\n".join(sentence for sentence in sentences(text) if "?" not in sentence)
    for request in requests_in(told):
        told = told.replace(request, "")
    return [clause for clause in clauses(without_courtesies(told)) if not _is_understood(clause)]


def _asks(clause: str) -> bool:
    return is_question(clause) or bool(_phrases("wish").search(_plain(clause)))


def _is_understood(clause: str) -> bool:
    said = _plain(clause)
    is_name = clause.istitle() and len(clause.split()) <= 3
    if is_name or len(said.split()) < 2 or _is_bare(said) or read_opinion(clause):
        return True
    praises = any(not _is_negated(said, match) for match in _phrases("good").finditer(said))
    return praises or any(_is_negated(said, match) for match in _phrases("complaint").finditer(said))


def _plain(clause: str) -> str:
    """Its words, but for those that say nothing of the visit."""
    said = " ".join(words(re.sub("['’]", "", clause)))
    return " ".join(_pattern(_ASIDE).sub("", _phrases("greeting").sub("", said)).split())


def _statements(text: str) -> list[str]:
    said = [_plain(clause) for clause in clauses(text) if not is_question(clause)]
    if len(words(text)) > 1:
        said = [_phrases("interjection").sub("", clause) for clause in said]
    return said


def _of_clause(clause: str, just_asked: bool) -> Rating | None:
    names_visit = bool(_phrases("visit").search(clause))
    if not (just_asked or names_visit):
        return None
    clause, praises = _phrases("praise").subn("", clause)
    if any(not _is_negated(clause, match) for match in _phrases("complaint").finditer(clause)):
        return "unhappy"
    if _phrases("wish").search(clause):
        return None
    if not (names_visit or _is_bare(clause)):
        return None
    found: set[Rating] = {"happy"} if praises else set()
    for name, plain, negated in _MEANINGS:
        found |= {negated if _is_negated(clause, one) else plain for one in _phrases(name).finditer(clause)}
    return next((rating for rating in _WORST_FIRST if rating in found), None)


def _is_bare(clause: str) -> bool:
    for name in ("middling", "good", "bad", "negation", "contrast", "padding"):
        clause = _phrases(name).sub("", clause)
    return not clause.strip()


def _is_negated(clause: str, match: re.Match[str]) -> bool:
    return bool(_phrases("negation").search(" ".join(clause[: match.start()].split()[-NEGATION_REACHES:])))


def _of_score(text: str) -> Rating | None:
    """The rating in a score such as "4/5", if it stands alone: "can I come on 3/10?" holds a date."""
    match = _SCORE.search(text)
    if not match or "?" in text or not _is_bare(" ".join(words(_SCORE.sub("", text)))):
        return None
    share = int(match[1] or match[3] or match[4]) / int(match[2] or (5 if match[3] else 10))
    return None if share > 1 else "happy" if share >= 0.8 else "neutral" if share >= 0.6 else "unhappy"


def _phrases(name: str) -> re.Pattern[str]:
    return _pattern(f"<{name}>")
