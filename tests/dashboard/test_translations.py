from datetime import date

import pytest
from babel.messages.catalog import Message

from bot.dashboard.languages import translations
from bot.dashboard.untranslated import left_over, untranslated, used_texts
from bot.language.translator import Translator
from business.text.languages import LANGUAGES
from tests.dashboard.support import text_of


@pytest.fixture(scope="module")
def texts():
    return used_texts()


@pytest.mark.parametrize("language", LANGUAGES[1:])
def test_every_text_is_translated(language, texts):
    assert {"Sign in", "Signed in", "Inbox"} <= {text.id for text in texts}
    assert [(text.locations[0][0], text.id) for text in untranslated(language, texts)] == []


@pytest.mark.parametrize("language", LANGUAGES[1:])
def test_no_translation_is_left_over_from_a_text_that_was_reworded(language, texts):
    assert [text.id for text in left_over(language, texts)] == []


def test_plurals_are_translated():
    forms = [translations("pt").ngettext("%(num)s source", "%(num)s sources", count) for count in (1, 2)]
    assert forms == ["%(num)s fonte", "%(num)s fontes"]


@pytest.mark.parametrize(("language", "none"), [("fr", "%(num)s source"), ("de", "%(num)s Quellen")])
def test_zero_follows_the_plural_rule_of_the_language(language, none):
    assert translations(language).ngettext("%(num)s source", "%(num)s sources", 0) == none


def test_a_text_that_no_file_has_is_noticed():
    assert list(untranslated("pt", [Message("A text that no page has")]))


def test_the_browsers_language_is_followed(flask_app):
    for asked, word in {
        "pt-BR,en;q=0.5": "Senha",
        "it,es;q=0.8": "Contraseña",
        "de-AT": "Passwort",
        "fr": "Mot de passe",
        "it": "Password",
    }.items():
        page = flask_app.test_client().get("/sign-in", headers={"Accept-Language": asked})
        assert word in text_of(page), asked


@pytest.mark.parametrize(("language", "short"), [("de", "Di 2. Feb"), ("fr", "mar 2 févr")])
def test_a_short_day_keeps_only_the_dot_of_an_ordinal(business, language, short):
    assert Translator(business.settings, language).short_day(date(2027, 2, 2)) == short
