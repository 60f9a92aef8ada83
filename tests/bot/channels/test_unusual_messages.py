"""Whatever a person sends is stored and answered: rich messages, unknown kinds, and unreadable fields."""

import pytest

from tests.support import run_jobs


def paragraph(*text):
    return {"type": "paragraph", "text": list(text) if len(text) > 1 else text[0]}


def item(label, *blocks, **fields):
    return {"label": label, "blocks": list(blocks), **fields}


def listed(*items):
    return {"type": "list", "items": list(items)}


def styled(kind, text, **fields):
    return {"type": kind, "text": text, **fields}


@pytest.mark.parametrize(
    ("blocks", "text"),
    [
        (
            [
                styled("heading", "Two things", size=2),
                listed(
                    item(
                        "1.", paragraph("Is there ", styled("bold", ["park", styled("italic", "ing")]), "?")
                    ),
                    item(
                        "2.",
                        paragraph("Book"),
                        listed(item("•", paragraph("Ana"), has_checkbox=True, is_checked=True)),
                    ),
                ),
            ],
            "Two things\n1. Is there parking?\n2. Book\n• [x] Ana",
        ),
        (
            [
                {
                    "type": "table",
                    "cells": [[{"text": "Who"}, {"text": "When"}], [{}, {"text": "Friday"}]],
                    "caption": ["Our ", "week"],
                }
            ],
            "Who | When\n | Friday\nOur week",
        ),
        (
            [
                {"type": "details", "blocks": [paragraph("I can't breathe")], "summary": "More"},
                {"type": "divider"},
                {"type": "blockquote", "blocks": [paragraph("Rest")], "credit": "Dr Lee"},
            ],
            "More\nI can't breathe\nRest\nDr Lee",
        ),
        (
            [
                paragraph(
                    styled("strikethrough", "Tuesday"),
                    " Friday ",
                    {"type": "custom_emoji", "custom_emoji_id": "5", "alternative_text": "🙏"},
                    styled("url", " here", url="https://example.com/x"),
                ),
                {"type": "mathematical_expression", "expression": "2+2"},
            ],
            "~Tuesday~ Friday 🙏 here (https://example.com/x)\n2+2",
        ),
        ([styled("not_invented_yet", "Hello", blocks=[paragraph("there")]), 7, None], "Hello\nthere"),
    ],
    ids=["lists", "table", "folded and quoted", "inline", "unknown blocks"],
)
def test_a_rich_message_is_read(office, telegram, blocks, text):
    telegram.say_rich(*blocks)
    assert [(each.kind, each.text) for each in office.inbound] == [("text", text)]


def test_the_files_in_a_rich_message_are_kept(office, telegram):
    telegram.files |= {"a": b"left", "b": b"right"}
    photos = [{"type": "photo", "photo": [{"file_id": name}], "caption": {"text": name}} for name in "ab"]
    telegram.say_rich(paragraph("Both sides"), {"type": "collage", "blocks": photos})
    message = office.prepare()
    assert (message.text, [each.data for each in message.attachments]) == (
        "Both sides\na\nb",
        [b"left", b"right"],
    )


def test_an_edit_of_a_rich_message_replaces_its_words(office, telegram):
    update = telegram.inbound("", rich_message={"blocks": [paragraph("Tuesday")]})
    telegram.post(update)
    telegram.post(
        telegram.update(
            edited_message=update["message"] | {"rich_message": {"blocks": [paragraph("Friday")]}}
        )
    )
    assert [each.text for each in office.inbound] == ["Friday"]


def test_nesting_without_end_costs_only_what_is_too_deep(office, telegram):
    deep = paragraph("bottom")
    for _ in range(200):
        deep = {"type": "blockquote", "blocks": [deep]}
    assert telegram.say_rich(paragraph("top"), deep).status_code == 200
    assert office.inbound[0].text == "top"


@pytest.mark.parametrize(
    ("fields", "kind", "text", "display"),
    [
        ({"hologram": {"id": 1}}, "unsupported", "", None),
        (
            {"poll": {"question": "Which day?", "options": [{"text": "Friday"}]}},
            "unsupported",
            "",
            "Which day?\nFriday",
        ),
        ({"rich_message": "odd"}, "text", "odd", None),
        ({"rich_message": {"blocks": [{"type": "divider"}]}}, "unsupported", "", None),
        ({"photo": [{"width": 1}]}, "unsupported", "", None),
        ({"photo": "odd", "caption": "My tooth"}, "text", "My tooth", None),
        ({"location": {"latitude": "north"}}, "unsupported", "", None),
        (
            {"text": "Hello", "reply_to_message": {}, "from": {"id": "odd", "last_name": None}},
            "text",
            "Hello",
            None,
        ),
        ({"text": "Hello", "message_id": "odd"}, "text", "Hello", None),
        ({"text": "Hello", "chat": {"id": 5_000_000_001}}, "text", "Hello", None),
    ],
)
def test_an_unknown_or_unreadable_telegram_message_is_stored_once(
    office, telegram, fields, kind, text, display
):
    update = telegram.inbound("")
    update["message"] |= fields
    telegram.post(update)
    telegram.post(update)
    assert [(each.kind, each.text, each.details.get("display")) for each in office.inbound] == [
        (kind, text, display)
    ]


def test_telegram_s_own_notes_get_no_reply(office, telegram):
    telegram.say("", pinned_message={"message_id": 1, "text": "Booked."})
    assert not office.inbound


def test_words_that_come_with_a_whatsapp_location_are_kept(office, whatsapp):
    whatsapp.say("I am outside", MessageType="location", Latitude="40.7", Longitude="-74.0")
    assert (office.inbound[0].text, office.inbound[0].details["display"]) == ("I am outside", "40.7, -74.0")


def test_each_gets_a_reply(office, worker, telegram, whatsapp):
    telegram.say("", 1, hologram={})
    telegram.say("", 2, voice="odd")
    telegram.say_rich(listed(item("•", paragraph("When are you open on Saturday?"))), who=3)
    whatsapp.say("", MessageType="hologram", InteractiveData='{"a": 1}')
    run_jobs(worker, ("turns", "sends"))
    assert [len(telegram.texts(who)) for who in (1, 2, 3)] == [1, 1, 1] and len(whatsapp.texts()) == 1
    assert "9:00" in telegram.texts(3)[0]
