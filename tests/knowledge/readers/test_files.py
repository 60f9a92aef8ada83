import contextlib

import docx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knowledge.readers import MAX_FILE_BYTES, SUFFIXES, UnreadableFile, is_litter, limits
from tests.knowledge.readers.files import read, refusal, repacked, saved, texts, workbook

SENTENCE = "A avaliação é grátis até às 18h, na Praça São João. ¿Mañana también."


@pytest.mark.parametrize(
    "encoding",
    ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "mac_roman", "cp850"],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_text_reads_the_same_however_it_was_saved(encoding, line_end):
    assert texts("a.md", f"# Preços{line_end}{SENTENCE}{line_end}".encode(encoding)) == [
        f"Preços\n{SENTENCE}"
    ]


@pytest.mark.parametrize("text", ["ÀÉÍÓÚ ÇÃO.", "Привет, как дела.", "😀😀😀 ★★★ ok.", "!!!$$$%%% a."])
def test_utf8_is_never_taken_for_another_encoding(text):
    assert texts("a.txt", text.encode()) == [text]


@pytest.mark.parametrize("encoding", ["cp1252", "mac_roman", "utf-16-le"])
def test_one_accent_in_a_long_file_is_read_right(encoding):
    lines = ["Tom does the cleaning."] * 300
    lines[70] = "João does the rest."
    assert "João does" in " ".join(texts("a.txt", "\n\n".join(lines).encode(encoding)))


def test_a_web_page_is_read_in_the_encoding_that_it_declares():
    page = '<meta charset="iso-8859-15"><p>El corte cuesta 15 €.</p>'
    assert texts("a.html", page.encode("iso-8859-15")) == texts("a.html", page.encode())


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_empty_file_is_called_empty(suffix):
    assert "empty" in refusal(f"a{suffix}", b"")


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.doc", b"x", ".docx"),
        ("a.xls", b"x", ".xlsx"),
        ("a.exe", b"x", ".pdf"),
        ("README", b"x", "no ending"),
        ("a.md", b"# Title", "only headings"),
        ("a.csv", b"question,answer\n", "empty"),
        ("a.txt", rb"{\rtf1 Hello}", "rich text"),
        ("a.txt", bytes(range(256)), "does not hold text"),
        ("a.txt", "É grátis.\n".encode() + "Até já.".encode("cp1252"), "partly in UTF-8"),
        ("a.txt", "Привет, как у вас дела".encode("cp1251"), "save it again as UTF-8"),
        ("a.txt", SENTENCE.encode("utf-16")[:-1], "damaged"),
        ("a.pdf", b"%PDF-1.4 cut short", "damaged"),
        ("a.docx", b"PK\x03\x04 cut short", "damaged"),
        ("a.docx", limits.OLD_OFFICE + b"\0" * 20, "old Word format"),
        ("a.xlsx", limits.OLD_OFFICE + "EncryptedPackage".encode("utf-16-le"), "password"),
    ],
)
def test_a_refusal_gives_the_cause(name, content, said):
    assert said in refusal(name, content)


def test_a_file_over_the_limit_is_refused():
    assert "50 MB" in refusal("a.txt", b"a" * (MAX_FILE_BYTES + 1))


@pytest.mark.parametrize(
    ("name", "member", "make"),
    [("a.docx", "word/document.xml", docx.Document), ("a.xlsx", "xl/worksheets/sheet1.xml", workbook)],
)
def test_an_archive_that_unpacks_too_far_is_refused(name, member, make, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 2 * limits.MEGABYTE)
    data = repacked(saved(make()), member, lambda xml: xml + b" " * 3 * limits.MEGABYTE)
    assert "unpacks to over the limit of 2 MB" in refusal(name, data)


@pytest.mark.parametrize(
    "name", [".DS_Store", "a/~$prices.docx", "Thumbs.db", ".git/config", "__MACOSX/a.md", "a.md~"]
)
def test_litter_is_recognised(name):
    assert is_litter(name)


@pytest.mark.parametrize("name", ["faq.csv", "a/b.c/prices $.xlsx", "old.doc"])
def test_documents_are_not_litter(name):
    assert not is_litter(name)


def test_passages_are_numbered_from_one_under_their_path():
    passages = read("rules/Visits.MD", "# One\nFirst.\n# Two\nSecond.")
    assert [passage.name for passage in passages] == ["rules/Visits.MD#1", "rules/Visits.MD#2"]
    assert {passage.file for passage in passages} == {"rules/Visits.MD"}


FRAGMENTS = [
    *("\n", "\n\n", " ", ",", ";", '"', "\t", "|", "# ", "- ", "1. ", "**", "Q: ", "A: ", "?", ":", "...."),
    *("---", "*", "~", "$90", "Cut", "PRICES", "question", "answer", "id", "Monday", "some words here."),
    *("<table>", "<tr>", "<td>", "<th colspan=2>", "<li>", "<dl><dt>", "<dd>", "<details><summary>", "<b>"),
    *("<br>", "<footer>", "<h2>", "<a href='//['>", "<button>", "</div>", "<div hidden>"),
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join))
def test_any_text_gives_passages_or_a_known_cause(text):
    for name in ("a.md", "a.txt", "a.csv", "a.html"):
        with contextlib.suppress(UnreadableFile):
            passages = read(name, text)
            assert all(passage.text.strip() for passage in passages)
            assert len({passage.name for passage in passages}) == len(passages)
            continue
        assert "damaged" not in refusal(name, text)
