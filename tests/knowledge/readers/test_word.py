import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Pt

from tests.knowledge.readers.files import entries, read, saved, texts


def add_xml(paragraph, xml):
    paragraph._p.extend(parse_xml(f"<w:p {nsdecls('w', 'r')}>{xml}</w:p>"))


def test_headings_lists_and_tables_come_in_order():
    document = docx.Document()
    document.add_heading("Aurora", 0)
    document.add_heading("First visit", 1)
    document.add_paragraph("Please bring:")
    document.add_paragraph("Your card", "List Bullet")
    document.add_paragraph("Arrive", "List Number")
    document.add_paragraph().add_run("Fees").font.size = Pt(18)
    table = document.add_table(3, 2)
    for row, cells in zip(table.rows, [("Service", "Price"), ("Cut", "$30"), ("Trim", "")], strict=True):
        for cell, text in zip(row.cells, cells, strict=True):
            cell.text = text
    table.cell(1, 1).merge(table.cell(2, 1))
    passages = read("a.docx", saved(document))
    assert (passages[0].heading, passages[0].text) == (
        "Aurora > First visit",
        "First visit\nPlease bring:\n- Your card\n1. Arrive",
    )
    assert [passage.text.partition("Fees\n")[2] for passage in passages[1:]] == [
        "Service: Cut\nPrice: $30",
        "Service: Trim\nPrice: $30",
    ]


def test_questions_in_bold_become_entries():
    document = docx.Document()
    paragraph = document.add_paragraph()
    paragraph.add_run("Do you have ").bold = True
    paragraph.add_run("parking?").bold = True
    paragraph.add_run(" Yes.")
    document.add_paragraph().add_run("Cards?").bold = True
    document.add_paragraph("No.")
    assert entries("a.docx", saved(document)) == [(("Do you have parking?",), "Yes."), (("Cards?",), "No.")]


def test_tracked_changes_read_as_accepted_and_hidden_text_is_left_out():
    document = docx.Document()
    paragraph = document.add_paragraph("A cut is ")
    add_xml(
        paragraph,
        "<w:del><w:r><w:delText>$20</w:delText></w:r></w:del><w:ins><w:r><w:t>$30</w:t></w:r></w:ins>",
    )
    paragraph.add_run(" (we pay $5)").font.hidden = True
    paragraph.add_run(" $45").font.strike = True
    assert texts("a.docx", saved(document)) == ["A cut is $30"]


def test_links_text_boxes_and_the_footer_s_address_are_kept():
    document = docx.Document()
    paragraph = document.add_paragraph("See ")
    link = document.part.relate_to("https://a.example/map", RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
    add_xml(paragraph, f'<w:hyperlink r:id="{link}"><w:r><w:t>the map</w:t></w:r></w:hyperlink>')
    box = "<w:txbxContent><w:p><w:r><w:t>We close in August.</w:t></w:r></w:p></w:txbxContent>"
    add_xml(paragraph, f"<w:r><w:pict>{box}</w:pict></w:r>")
    document.sections[0].footer.paragraphs[0].text = "12 Elm Street | Page 1"
    document.sections[0].header.paragraphs[0].text = "Patient guide"
    assert texts("a.docx", saved(document)) == [
        "See the map (https://a.example/map)\nWe close in August.",
        "12 Elm Street",
    ]


def test_prices_lined_up_with_tabs_are_items():
    document = docx.Document()
    document.add_paragraph("Cut\t\t$30")
    document.add_paragraph("Wash\t$10")
    assert texts("a.docx", saved(document)) == ["Cut: $30", "Wash: $10"]
