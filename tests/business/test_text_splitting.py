import pytest

from business.text import sentence_spans, sentences


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. Lee is in.", "A cleaning is $12.50!", "Shall I book it?"],
        ["We open at 9 a.m. Monday to Friday and close at 5p.m. on Saturday."],
        ["We open at 9 a.m.", "We close at noon."],
        ["See https://example.com/a.b?c=d.", "Or write to ana.lee@example.com.", "Thanks"],
        ["A Dra. Inês atende na Av. Paulista, No. 5.", "Até lá…", "Obrigado"],
        ["Abrimos a las 9 a.m.", "¿Te va bien?"],
        ["Ask J. A. Smith about vitamin C.", "It helps."],
        ['She said "come early."', "(Bring your card.)", "*It is free.*", "Bye"],
        ["no.", "i said friday...", "ok?!", "fine"],
        ["1. Rinse for approx. ten seconds.", "It costs 20.", "Pay later."],
    ],
)
def test_sentences_end_only_where_the_writer_ended_them(expected):
    assert sentences(" ".join(expected)) == expected


def test_a_line_break_ends_a_sentence_and_blank_lines_are_none():
    assert sentences(" Prices:\r\n\r\n- Ask the Dr.\n2. Pay\n") == ["Prices:", "- Ask the Dr.", "2. Pay"]
    assert sentences("") == sentences(" \n ") == []


def test_spans_cover_every_character():
    text = "  One.  Two?\n\nThree "
    assert "".join(text[start:end] for start, end in sentence_spans(text)) == text
