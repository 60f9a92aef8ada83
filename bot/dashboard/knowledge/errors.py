"""Why a file or a website could not be read, in the user's language.

A reader's message is stored as it was written: in English, and often with a line or a limit in it.
"""

import re

from flask_babel import gettext as _

from bot.dashboard.languages import N_

_KINDS = {
    "fonts do not say": N_(
        "It holds pictures of text, which cannot be read. Use the document that it was made from."
    ),
    "locked with a password": N_("It is locked with a password. Save a copy without one."),
    "over the limit|crashed the server": N_("It is too large. Split it."),
    "it is empty": N_("It holds no text."),
    "cannot be read|whatever its name|rich text": N_(
        "This kind of file cannot be read. Save it as PDF, Word (.docx), Excel (.xlsx) or plain text."
    ),
    r"damaged|another encoding": N_(
        "It is damaged, or not the kind of file that its name says. Open it and save it again."
    ),
    r"\b(line|row) \d|\bcell [A-Z]|the columns|two tables": N_("Something in its table needs mending."),
    "no server|no such page|cannot be reached|took more than": N_(
        "The site did not answer at this address. Check the address, or try again later."
    ),
    r"robots\.txt|refuses access|without JavaScript": N_(
        "The site does not let its text be read. Add its pages as PDFs."
    ),
}


def in_short(message: str) -> str:
    """A translated summary of a reader's error, or "" for a kind that is not listed."""
    return next((str(_(text)) for words, text in _KINDS.items() if re.search(words, message)), "")
