import csv
import io
from datetime import date, datetime, time, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.styles import Font

from knowledge.readers import UnreadableFile, limits, read_tables
from tests.knowledge.readers.files import entries, read, refusal, repacked, saved, texts, workbook

FAQ = [
    ["id", "question", "answer"],
    ["parking", "Do you have parking?", 'Yes, in the "blue" lot; it is free.'],
    ["pay", "Aceitam cartão?", "Sim.\nAté 3 vezes."],
    ["parking", "Where can I park?", ""],
]
PRICES = [["Service", "Minutes", "Price"], ["Cut, short", "30", "25,50"], ["Coloração", "90", "1.250,00"]]


def delimited(rows, separator=","):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator).writerows(rows)
    return buffer.getvalue()


def knowledge(name, content):
    return [(p.name.removeprefix(name), p.questions, p.text) for p in read(name, content)]


def test_rows_that_share_an_id_are_one_entry():
    assert knowledge("faq.csv", delimited(FAQ)) == [
        ("parking", ("Do you have parking?", "Where can I park?"), FAQ[1][2]),
        ("pay", ("Aceitam cartão?",), FAQ[2][2]),
    ]


def test_entries_with_the_same_answer_stay_apart():
    assert knowledge("faq.csv", "question,answer\nhi,-\nbye,-") == [
        ("#1", ("hi",), "-"),
        ("#2", ("bye",), "-"),
    ]


def test_a_row_keeps_its_column_names_and_is_called_by_its_name():
    [passage] = read("a.csv", "Code,Price,Service,Notes\nA-12,$90,Cleaning,")
    assert (passage.title, passage.text) == ("Cleaning", "Service: Cleaning\nCode: A-12\nPrice: $90")


@pytest.mark.parametrize("rows", [FAQ, PRICES])
@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows,
        lambda rows: [["Aurora, 2027"], [], *rows],
        lambda rows: [["Aurora", "", ""], ["Exported:", "2027-01-01", ""], ["", "", ""], *rows],
        lambda rows: [["Details", "Values", "Values"], *rows],
        lambda rows: [line for row in rows for line in (row, [], ["", "", ""])],
        lambda rows: [["", row[0], "", *row[1:], ""] for row in rows],
        lambda rows: [[f" {cell} " for cell in row] for row in rows],
        lambda rows: [*rows[:2], rows[0], *rows[2:]],
    ],
)
def test_a_table_gives_the_same_knowledge_however_it_is_laid_out(rows, change):
    clean = knowledge("a.csv", delimited(rows))
    for separator in ",;\t|":
        assert knowledge("a.csv", delimited(change(rows), separator)) == clean
    assert knowledge("a.csv", "sep=;\r\n" + delimited(change(rows), ";")) == clean
    assert knowledge("a.tsv", delimited(change(rows), "\t").encode("utf-16")) == clean
    assert knowledge("a.xlsx", saved(workbook(*change(rows)))) == clean


@pytest.mark.parametrize(
    "header",
    [
        "QUESTION,Answer",
        "Pergunta,Resposta",
        "preguntas,respuestas",
        "Q,A",
        "Customer question,Answer:",
        "x,y",
    ],
)
def test_faq_columns_may_have_other_names(header):
    assert entries("a.csv", f"{header}\nParking?,Yes") == [(("Parking?",), "Yes")]


def test_an_faq_needs_no_header():
    assert len(entries("a.csv", "Do you have parking?,Yes\nDo you take cards?,No")) == 2


def test_an_faq_may_have_two_languages_side_by_side():
    assert entries("a.csv", "question,answer,pergunta,resposta\nCards?,Yes,Cartão?,Sim") == [
        (("Cards?",), "Yes"),
        (("Cartão?",), "Sim"),
    ]


def test_an_id_may_change_its_case():
    assert read("a.csv", "id,question,answer\npay,Cards?,Yes\nPay,Visa?,")[0].questions == ("Cards?", "Visa?")


@given(st.lists(st.from_regex(r'[a-z$][a-z0-9,;|"\t ]{0,20}[a-z.]', fullmatch=True), min_size=1, max_size=5))
def test_answers_come_back_whatever_punctuation_they_hold(answers):
    for separator in ",;\t":
        source = delimited([["question", "answer"], *(["Why?", answer] for answer in answers)], separator)
        assert texts("a.csv", source) == [" ".join(answer.split()) for answer in answers]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("id,question,answer\na,One?,Yes\na,Two?,No", 'line 2 and line 3 share the id "a"'),
        ("question,answer\nOne?,Yes\n\nTwo?,", 'line 4: "Two?" has no answer'),
        ("question,answer,resposta\nOne?,Yes,Sim", "could each be the answer"),
        ("Service,Price\nCut,$30\nCrown,$1,250", "line 3 has more cells"),
        ("Service,Price\nCrown,$1,250", "line 2 has more cells"),
        ("Service,Price,Notes\nCut,$30,\nCrown,$1,250,", "line 3 has more cells"),
        ('question,answer\nOne?,"Yes\nTwo?,No', "line 2 opens a quotation mark"),
        ('question,answer\nOne?,"Yes\nTwo?,"No"', "line 2 opens a quotation mark"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_line(content, said):
    assert said in refusal("a.csv", content)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Service,Price,\nCut,30,weekdays", ["Service: Cut\nPrice: 30\nweekdays"]),
        (
            "Service,Minutes,Price\nCut,30,25,\nWash,10,15,",
            ["Service: Cut\nMinutes: 30\nPrice: 25", "Service: Wash\nMinutes: 10\nPrice: 15"],
        ),
        ("Consultation,Free\nCut,$30", ["Consultation: Free", "Cut: $30"]),
        ("Parking,Behind the shop\nWifi,Ask us", ["Parking: Behind the shop", "Wifi: Ask us"]),
        ("Service,Price\n,$\nCut,30", ["Service: Cut\nPrice ($): 30"]),
        ("Massage,30 min,1h\nDeep,$45,$80", ["Massage: Deep\n30 min: $45\n1h: $80"]),
        (
            ",Basic,Full\nPrice,$45,$95\nBrakes,yes,yes\nCables,no,yes",
            ["- Price: Basic $45, Full $95\n- Brakes: Basic yes, Full yes\n- Cables: Basic no, Full yes"],
        ),
        (",Short,Long\nCut,$30,$40", ["Cut\nShort: $30\nLong: $40"]),
        ("Service,Price,\n,Short,Long\nCut,30,40", ["Service: Cut\nPrice (Short): 30\nPrice (Long): 40"]),
        (
            "Service,Price\nAdults,\nCut,30\nChildren,\nCut,15",
            ["Adults\nService: Cut\nPrice: 30", "Children\nService: Cut\nPrice: 15"],
        ),
        (
            "Service,Price\nCut,30\nPerm,\nWash,15",
            ["Service: Cut\nPrice: 30", "Service: Perm", "Service: Wash\nPrice: 15"],
        ),
        (
            "Hair\nService,Price\nCut,30\n\nShop\nProduct,Cost\nWax,9",
            ["Hair\nService: Cut\nPrice: 30", "Shop\nProduct: Wax\nCost: 9"],
        ),
        (
            "Service,Price,,Product,Price\nCut,$30,,Wax,$9",
            ["Service: Cut\nPrice: $30", "Product: Wax\nPrice: $9"],
        ),
        (
            "All prices include tax.\nService,Price\nCut,30",
            ["Service: Cut\nPrice: 30", "All prices include tax."],
        ),
    ],
)
def test_each_price_stays_with_its_own_names(content, expected):
    assert texts("a.csv", content) == expected


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (90, "General", "90"),
        (0.1 + 0.2, "General", "0.3"),
        (5511987654321, "General", "5511987654321"),
        (1250, '"$"#,##0.00', "$1,250.00"),
        (1250.5, "[$R$-416]\\ #,##0.00", "R$ 1.250,50"),
        (45, "#,##0.00\\ [$€-1]", "45.00 €"),
        (2.675, "0.00", "2.68"),
        (90, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$ 90.00"),
        (0, '"$"0;-"$"0;"Free"', "Free"),
        (-5, "0.00;[Red]0.00", "-5.00"),
        (0.15, "0%", "15%"),
        (30, '0 "min"', "30 min"),
        (2134, "00000", "02134"),
        (2125550100, "[<=9999999]###-####;(###) ###-####", "(212) 555-0100"),
        (date(2027, 3, 4), "mm-dd-yy", "2027-03-04"),
        (date(2027, 3, 4), "dd/mm/yyyy", "04/03/2027"),
        (date(2027, 3, 4), '[$-416]d "de" mmmm', "4 de março"),
        (time(15, 5), "h:mm AM/PM", "3:05 PM"),
        (time(9), "hh:mm", "09:00"),
        (timedelta(hours=25, minutes=30), "[h]:mm", "25:30"),
    ],
)
def test_a_cell_reads_as_it_is_formatted(value, number_format, shown):
    book = workbook(["Service", "Value"], ["Cut", value])
    book.active["B2"].number_format = number_format
    assert texts("a.xlsx", saved(book)) == [f"Service: Cut\nValue: {shown}"]


def test_what_a_workbook_hides_or_strikes_out_is_left_out():
    book = workbook(["Service", "Margin", "Price", "Was"], ["Cut", 12, 30, 45], ["Old cut", 1, 5])
    book.active.title = "Hair"
    book.active.column_dimensions["B"].hidden = True
    book.active.row_dimensions[3].hidden = True
    book.active["D2"].font = Font(strike=True)
    for title, state in (("Wages", "hidden"), ("Blank", "visible"), ("Nails", "visible")):
        sheet = book.create_sheet(title)
        sheet.sheet_state = state
        for row in [["Service", "Price"], ["Polish", 20]] * (title != "Blank"):
            sheet.append(row)
    assert texts("a.xlsx", saved(book)) == [
        "Hair\nService: Cut\nPrice: 30",
        "Nails\nService: Polish\nPrice: 20",
    ]


def test_a_merged_cell_holds_for_every_row_that_it_covers():
    book = workbook(["Our prices"], ["Service", "Price"], ["Cut", 30], ["Trim"])
    book.active.merge_cells("A1:B1")
    book.active.merge_cells("B3:B4")
    assert texts("a.xlsx", saved(book)) == ["Service: Cut\nPrice: 30", "Service: Trim\nPrice: 30"]


def test_a_formula_gives_its_saved_result_and_is_refused_without_one():
    data = saved(workbook(["Service", "Price"], ["Cut", "=10*3"]))
    assert "cell B2 has a formula" in refusal("a.xlsx", data)
    sheet = "xl/worksheets/sheet1.xml"
    calculated = repacked(
        data, sheet, lambda xml: xml.replace(b"<v></v>", b"<v>30</v>").replace(b"<v/>", b"<v>30</v>")
    )
    assert texts("a.xlsx", calculated) == ["Service: Cut\nPrice: 30"]


def test_a_cell_with_an_error_is_named():
    assert "cell B2 shows the error #REF!" in refusal("a.xlsx", saved(workbook(["a", "b"], ["Cut", "#REF!"])))


def test_too_many_rows_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 10)
    rows = [["Cut", 30]] * 11
    assert "limit of 10 rows" in refusal("a.csv", delimited(rows))
    assert "limit of 10 rows" in refusal("a.xlsx", saved(workbook(*rows)))


def test_raw_rows_keep_their_line_numbers():
    [table] = read_tables("a.csv", b'sep=;\nCustomers\nName;Phone\n"Ana\nLima";="0123"\n\nBo\n')
    assert (table.title, table.header) == ("Customers", ["Name", "Phone"])
    assert [(row.line, row.cells) for row in table.rows] == [(4, ["Ana\nLima", "0123"]), (7, ["Bo", ""])]


def test_raw_rows_of_a_workbook_keep_their_dates():
    start = datetime(2027, 3, 4, 15)
    [table] = read_tables("a.xlsx", saved(workbook([], [None, "Name", "Start"], [None, "Ana", start])))
    assert [(row.line, row.moments) for row in table.rows] == [(3, [None, start])]


def test_only_spreadsheets_have_raw_tables():
    with pytest.raises(UnreadableFile, match=r"a\.pdf: .* \.csv"):
        read_tables("a.pdf", b"%PDF")
