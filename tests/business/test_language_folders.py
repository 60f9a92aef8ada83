import re
from string import Formatter

import pytest

from business.text.languages import DEFAULT_LANGUAGES, FOLDER, LANGUAGES, expand, lists, load

TOPICS = sorted({file.stem for file in FOLDER.glob("*/*.toml")})


def keys(topic, language):
    """The date symbols are left out: their keys are meanings, which a language may have no word for."""
    return {
        key
        for key in load(topic, language)
        if topic != "dates"
        or not key.startswith(("symbols.", "holidays.", "ambiguous.", "contexts.", "zones.", "countries."))
    }


def test_each_language_is_one_folder_with_the_same_files():
    files = {
        folder.name: {file.relative_to(folder) for file in folder.rglob("*.*")}
        for folder in FOLDER.glob("[a-z]*/")
    }
    assert files == dict.fromkeys(LANGUAGES, files["en"])


@pytest.mark.parametrize("language", LANGUAGES[1:])
@pytest.mark.parametrize("topic", TOPICS)
def test_every_language_has_every_key(topic, language):
    assert keys(topic, language) == keys(topic, "en")


def blanks(value):
    return (
        len(value)
        if isinstance(value, list)
        else {name for _, name, _, _ in Formatter().parse(value) if name}
    )


@pytest.mark.parametrize("language", LANGUAGES[1:])
@pytest.mark.parametrize("topic", ["texts", "whatsapp"])
def test_every_text_has_the_same_placeholders_and_every_template_as_many_buttons(topic, language):
    ours, english = (
        {key: blanks(text) for key, text in load(topic, one).items()} for one in (language, "en")
    )
    assert ours == english
    assert all(load(topic, language).values())


def test_a_business_has_three_languages_unless_it_names_others():
    assert DEFAULT_LANGUAGES == ("en", "pt", "es")


def test_lists_join_the_languages_unless_one_is_named():
    assert lists("hours")["phrases.yes"][:5] == ["yes", "yep", "sure", "sim", "si"]
    assert lists("hours", "pt")["phrases.yes"] == ["sim"]
    assert lists("words", "en")["false_friends"] == []


def test_a_name_expands_to_the_longest_entry_that_fits_and_may_hold_other_names():
    named = {"day": ["mon", "mon(?:day)? <part>"], "part": ["morning", "night"]}
    rule = re.compile(expand("on (?P<day><day>)", named, r"\b", r"\b"))
    assert rule.search("on monday night")["day"] == "monday night"
    assert rule.search("on mon night")["day"] == "mon night"
    assert not rule.search("on money")
