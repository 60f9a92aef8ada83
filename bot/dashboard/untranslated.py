"""`python -m bot.dashboard.untranslated` prints what the .po files lack, ready to fill in."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from babel.messages.catalog import Message
from babel.messages.extract import DEFAULT_KEYWORDS, extract_from_dir

from bot.dashboard.languages import LANGUAGES, catalog

SOURCES = [
    ("dashboard/**.py", "python"),
    ("alerts/**.py", "python"),
    ("cli/users.py", "python"),
    ("cli/tokens.py", "python"),
    ("staff/**.py", "python"),
    ("dashboard/**.html", "jinja2"),
]
KEYWORDS = {**DEFAULT_KEYWORDS, "lazy_gettext": None, "audit": (2,), "record": (5,)}
KEYWORDS |= dict.fromkeys(("Effect", "Fact", "CardRefused"), (1,))  # the words of a staff card


def used_texts() -> list[Message]:
    options = {"dashboard/**.html": {"trimmed": "true", "silent": "false"}}
    found = extract_from_dir(Path(__file__).parents[1], SOURCES, options, KEYWORDS)
    texts = {
        (text, context): Message(text, locations=[(path, line)], context=context)
        for path, line, text, _comments, context in found
    }
    return list(texts.values())


def untranslated(language: str, texts: list[Message]) -> Iterator[Message]:
    """Texts with no translation, or with one whose placeholders differ."""
    known = catalog(language)
    for text in texts:
        found = known.get(text.id, text.context)
        originals, translated = _forms(text.id), _forms(found.string if found else None)
        if not all(translated) or list(map(_placeholders, originals)) != list(map(_placeholders, translated)):
            yield text


def _forms(text: str | tuple[str, ...] | list[str] | None) -> list[str]:
    return list(text) if isinstance(text, tuple | list) else [text or ""]


def _placeholders(text: str) -> set[str]:
    return set(re.findall(r"%\(\w+\)\w", text))


def main() -> None:
    texts = used_texts()
    for language in LANGUAGES[1:]:
        for text in untranslated(language, texts):
            singular, *plural = (json.dumps(form, ensure_ascii=False) for form in _forms(text.id))
            print(f"# {language}: {text.locations[0][0]}")
            if text.context:
                print(f'msgctxt "{text.context}"')
            print(f"msgid {singular}")
            print(f'msgid_plural {plural[0]}\nmsgstr[0] ""\nmsgstr[1] ""\n' if plural else 'msgstr ""\n')


if __name__ == "__main__":
    main()
