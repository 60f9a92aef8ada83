"""Reading the answer to one of a service's own questions, such as "Are you pregnant?"."""

from typing import Literal

from bot.language.intents.intent import Intent
from bot.language.intents.phrasebook import has_cue
from bot.language.intents.reader import read
from bot.language.intents.reading import SURE_YES
from business.text import languages_of


def verdict_of(answer: str, language: str) -> Literal["yes", "no", "unclear"]:
    """A wrong verdict books what the business forbids, so any doubt or mixed signal is "unclear".

    `language` is the chat's, which counts where the answer is too short to show its own.
    """
    reading, possible = read(answer), languages_of(answer)
    languages = [one for one in possible if one == language] or possible
    sure = {clause.intent for clause in reading.clauses if clause.odds[clause.intent] >= SURE_YES}
    says_yes = Intent.YES in sure or has_cue("yes", answer)
    says_no = Intent.NO in sure or any(has_cue(cue, answer, *languages) for cue in ("negation", "none"))
    if (
        says_yes == says_no
        or Intent.UNDECIDED in sure
        or "?" in answer
        or has_cue("unsure", answer, *languages)
    ):
        return "unclear"
    if says_yes:
        return "yes"
    # In "four months, no complications", the no answers something else.
    first = reading.clauses[0]
    is_first = first.intent == Intent.NO or any(
        has_cue(cue, first.text, *languages) for cue in ("negation", "none")
    )
    return "no" if is_first and not any(map(str.isdigit, answer)) else "unclear"
