"""Buttons that many replies share."""

from bot.conversations.messages import Choice
from bot.language.translator import Translator

MOST_BUTTONS = 10
"""The length of a WhatsApp list."""


def ask_for_person(translator: Translator) -> Choice:
    return Choice(translator.say("button.person"), "person")
