"""Buttons that many replies share."""

from bot.conversations.messages import Choice
from bot.language.translator import Voice

MOST_BUTTONS = 10
"""The length of a WhatsApp list."""


def ask_for_person(voice: Voice) -> Choice:
    return Choice(voice.say("button.person"), "person")
