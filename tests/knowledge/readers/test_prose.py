import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge.splitting import MAX_WORDS
from tests.knowledge.readers.files import entries, read, texts

POLICY = (
    "Please tell us at least 24 hours ahead if you cannot come, so that we can offer the time to someone "
    "else. Late cancellations cost $25, which Dr. Lima may waive."
)


def test_passages_follow_headings_and_say_what_they_are_about():
    passages = read("a.md", "# Aurora\n## Parking\nBehind the clinic.\n## Whitening\n### Price\nIt is $250.")
    assert [(passage.heading, passage.text) for passage in passages] == [
        ("Aurora > Parking", "Parking\nBehind the clinic."),
        ("Aurora > Whitening > Price", "Whitening – Price\nIt is $250."),
    ]


def test_markdown_is_sent_as_plain_text_and_links_keep_their_address():
    source = (
        "---\ntitle: x\n---\n<!-- note -->\nBring **ID** and `forms` ![logo](a.png) "
        "from [our site](https://a.example/f), or [write](mailto:hi@a.example). "
        "Now ~~$120~~ $90:\n\n* one\n* [two](#two)"
    )
    assert texts("a.md", source) == [
        "Bring ID and forms from our site (https://a.example/f), or write (hi@a.example). "
        "Now $90:\n- one\n- two"
    ]


@pytest.mark.parametrize("name", ["a.md", "a.txt"])
@pytest.mark.parametrize("width", [40, 60, 72, 100])
def test_wrapped_lines_are_joined(name, width):
    assert texts(name, textwrap.fill(POLICY, width)) == [POLICY]


@pytest.mark.parametrize("name", ["a.md", "a.txt"])
def test_line_breaks_that_are_meant_stay(name):
    address = "12 Elm Street\nSpringfield\nP: 555 0100\nhello@a.example"
    assert texts(name, address) == [address]


@given(st.lists(st.lists(st.integers(1, 150), min_size=1, max_size=6), min_size=1, max_size=4))
def test_long_text_is_cut_short_without_losing_a_word(paragraphs):
    source = "\n\n".join(" ".join("Some" + " more" * n + "." for n in lengths) for lengths in paragraphs)
    found = texts("a.md", source)
    assert " ".join(found).split() == source.split()
    assert max(len(text.split()) for text in found) <= MAX_WORDS


def test_long_text_is_cut_between_sentences():
    found = texts("a.md", "# Rules\n" + " ".join([POLICY] * 9))
    assert len(found) == 3
    assert all(text.startswith("Rules\n") and text.endswith(("else.", "waive.")) for text in found)


def test_each_part_of_a_long_list_keeps_its_introduction():
    found = texts("a.md", "We do not accept:\n" + "- the plans of one more insurer\n" * 40)
    assert len(found) > 1
    assert all(text.startswith("We do not accept:\n- the") for text in found)


@pytest.mark.parametrize(
    ("name", "pair"),
    [
        ("a.md", "## {}\n{}\n\n"),
        ("a.md", "### 1. {}\n\n{}\n\n"),
        ("a.md", "**{}** {}\n\n"),
        ("a.md", "**{}**\n{}\n\n"),
        ("a.md", "**Q:** {}\n**A:** {}\n\n"),
        ("a.md", "- **{}** {}\n"),
        ("a.md", "<details><summary>{}</summary>\n\n{}\n\n</details>\n\n"),
        ("a.txt", "Q: {}\nA: {}\n"),
        ("a.txt", "Q: {} A: {}\n"),
        ("a.txt", "Q1. {}\nA1. {}\n"),
        ("a.txt", "P: {}\n\nR: {}\n\n"),
        ("a.txt", "Pregunta: {}\nRespuesta: {}\n\n"),
        ("a.txt", "{}\n{}\n\n"),
        ("a.txt", "{}\n\n{}\n\n"),
        ("a.txt", "*{}*\n{}\n\n"),
        ("a.txt", "1. {}\n{}\n\n"),
        ("a.html", "<dl><dt>{}</dt><dd>{}</dd></dl>"),
        ("a.html", "<p><strong>{}</strong><br>{}</p>"),
        ("a.html", "<div><button aria-expanded=false>{}</button><div hidden>{}</div></div>"),
        ("a.html", "<h3><button>{}</button></h3><div class=collapse style='display:none'>{}</div>"),
    ],
)
def test_questions_in_prose_become_entries(name, pair):
    pairs = [("Do you have parking?", "Yes, behind the shop."), ("Aceitam cartão?", "Sim")]
    source = "".join(pair.format(*entry) for entry in pairs)
    assert entries(name, source) == [((question,), answer) for question, answer in pairs]


def test_questions_in_a_row_share_their_answer():
    assert entries("a.txt", "Q: Parking?\nQ: Where do I park?\nA: Behind.") == [
        (("Parking?", "Where do I park?"), "Behind.")
    ]


def test_an_answer_ends_with_its_details_element():
    source = "<details><summary>Parking?</summary>Yes.</details><p>We opened in 1990.</p>"
    assert texts("a.html", source) == ["Yes.", "We opened in 1990."]


def test_one_question_is_not_the_heading_of_the_next():
    assert read("a.md", "# FAQ\n## Parking?\nYes.\n\n**Cards?** No.")[1].heading == "FAQ"


@pytest.mark.parametrize(
    ("name", "item"),
    [
        ("a.md", "- {}: {}\n"),
        ("a.md", "{}: {}\n"),
        ("a.txt", "{} ........ {}\n"),
        ("a.txt", "{}\t{}\n"),
        ("a.txt", "• {}: {}\n"),
        ("a.html", "<div><div>{}</div><div>{}</div></div>"),
        ("a.html", "<div><div>{1}</div><div>{0}</div></div>"),
        ("a.html", "<li><p>{}</p><p>{}</p></li>"),
        ("a.html", "<dl><dt>{}</dt><dd>{}</dd></dl>"),
    ],
)
def test_each_item_of_a_price_list_is_a_passage(name, item):
    prices = [("Cleaning", "$90"), ("Root canal", "R$ 1.250,00"), ("Whitening", "250 €")]
    passages = read(name, "".join(item.format(*price) for price in prices))
    assert [(p.title, p.text) for p in passages] == [(thing, f"{thing}: {price}") for thing, price in prices]


@pytest.mark.parametrize("order", ["{0}{1}{2}", "{0}{2}{1}"])
def test_a_card_keeps_its_own_price_and_description(order):
    cards = [("Cut", "Wash and style", "$30"), ("Colour", "Roots only", "$70"), ("Perm", "Two hours", "$95")]
    source = "".join(order.format(*(f"<div>{line}</div>" for line in card)) for card in cards)
    assert texts("a.html", source) == [f"{name}: {price}\n{about}" for name, about, price in cards]


def test_a_price_keeps_the_group_that_it_is_listed_under():
    source = "- Adults\n  - Cut: $30\n  - Wash: $10\n- Children\n  - Cut: $15\n\nTax is included."
    assert texts("a.md", source) == [
        "Tax is included.",
        "Adults\nCut: $30",
        "Adults\nWash: $10",
        "Children\nCut: $15",
    ]


def test_sentences_that_mention_prices_stay_together():
    assert len(texts("a.md", "A missed visit costs $25.\n\nA returned cheque costs $10.")) == 1


def test_opening_hours_stay_together():
    assert texts("a.txt", "HOURS\nMonday 9.00-18.00\nTuesday 9.00 - 13.00") == [
        "HOURS\nMonday 9.00-18.00\nTuesday 9.00 - 13.00"
    ]
    assert texts("a.md", "| Day | Hours |\n|-|-|\n| Mon | 9-18 |\n| Sun | Closed |") == [
        "Hours\n- Mon: 9-18\n- Sun: Closed"
    ]


def test_plain_text_has_headings():
    source = f"Aurora\n======\n\nParking\n\nIt is behind the shop.\n\nCANCELLATIONS\n{POLICY}"
    assert [passage.heading for passage in read("a.txt", source)] == [
        "Aurora > Parking",
        "Aurora > CANCELLATIONS",
    ]


def test_notes_typed_in_haste_have_headings_too():
    notes = [
        "late pickup\nwe keep bikes 14 days, then its £2 a day",
        "Students\n10% off labour with a valid card",
    ]
    assert texts("a.txt", "\n\n".join(notes)) == notes


def test_whatsapp_s_marks_go_with_the_price_that_they_strike_out():
    source = "*Parking?* 🚗\n_Only_ ~$9~ $5 for 2*3 hours, ~10 or ~15 min away. Ask a_b_c@a.example"
    assert entries("a.txt", source) == [
        (("Parking? 🚗",), "Only $5 for 2*3 hours, ~10 or ~15 min away. Ask a_b_c@a.example")
    ]


def test_a_heading_in_capitals_with_its_own_text_does_not_stand_over_the_next():
    assert read("a.txt", "HOURS\nWe open at nine.\n\nParking\nIt is free.")[1].heading == "Parking"


def test_a_last_line_in_bold_is_not_lost():
    assert "No refunds" in texts("a.md", "# Gifts\nWe sell vouchers.\n\n**No refunds**\n# Other\nText.")[0]


def test_a_paragraph_with_its_own_bold_label_is_no_part_of_the_last_answer():
    page = (
        b"**Is there a guarantee?** Ninety days.\n\n**Payment:** cash or card.\n\n**Do you collect?** Yes.\n"
    )
    assert [(one.questions, one.text) for one in read("faq.md", page)] == [
        (("Is there a guarantee?",), "Ninety days."),
        ((), "Payment: cash or card."),
        (("Do you collect?",), "Yes."),
    ]
