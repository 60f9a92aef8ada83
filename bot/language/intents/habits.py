"""Reading the lasting preferences that a customer states: "I prefer mornings", but not "Friday morning"."""

from dataclasses import dataclass

from bot.language.intents.courtesies import without_courtesies
from bot.language.intents.people import introduction
from bot.language.intents.phrasebook import pattern, without
from business.preferences import KINDS, TIMES_OF_DAY, Kind, TimeOfDay
from business.text import aligned

_LONGEST_NAME = 4
# A statement counts only as a whole clause, so that no "not", "but" or "on Friday" is lost.
_CLAUSE = r"(?:^|(?<=[\n.,;!])|<and>) *(?:<habit.lead> )?(?:{})(?= *(?:$|[\n.,;!]|<and>))"


@dataclass(frozen=True)
class Habits:
    time_of_day: TimeOfDay | None
    person: str
    """The words that may name a member of staff."""
    rest: str
    """What else the message says."""

    def __bool__(self) -> bool:
        return bool(self.time_of_day or self.person)


def read_habits(text: str) -> Habits:
    plain, spans = aligned(text), []
    found: TimeOfDay | None = None
    for part in TIMES_OF_DAY:
        if match := pattern(_CLAUSE.format(f"<habit.liking> <habit.{part}>|<habit.{part}s>")).search(plain):
            found = part
            spans.append(match.span())
    named = pattern(_CLAUSE.format(r"<habit.person> (?P<who>(?:dra?\.? )?\w+(?: \w+)??)")).search(plain)
    spans += [named.span()] if named else []
    rest = without_courtesies(without(text, spans))
    return Habits(found, f"with {text[slice(*named.span('who'))]}" if named else "", rest)


def stated_name(text: str) -> str:
    """The name that follows words such as "my name is". What follows "I'm" may as well be an illness."""
    found = introduction(text)
    cue = pattern("<name.stated>").match(aligned(text), found.start) if found else None
    if not found or not cue:
        return ""
    words = found.name.split()
    if found.name.islower() and "call me" in cue[0]:  # "call me urgently"
        return ""
    if words[0][0].isupper() and len(words) <= _LONGEST_NAME and not any(map(str.isupper, words)):
        return found.name
    return words[0].title()  # with no capitals to show where the name ends, only its first word is sure


def kinds_named(text: str) -> list[Kind]:
    """The kinds of preference that the text names, as in "forget my name". All, if it names none."""
    return [kind for kind in KINDS if pattern(f"<remembered.{kind}>").search(aligned(text))] or list(KINDS)
