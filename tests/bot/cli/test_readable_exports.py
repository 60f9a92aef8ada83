"""Exports that a customer can read, and that a spreadsheet cannot run."""

import csv
import io
import json

import pytest

from bot.conversations.ownership import add_note
from bot.conversations.receive import Incoming, receive
from bot.core.csv_writer import write_csv
from business.customers import Customer as Record
from knowledge.readers import read_file
from tests.chatting import Customer, open_clinic
from tests.support import add_business


@pytest.mark.on_both_databases
def test_a_customer_can_read_their_export(frontdesk, worker, app):
    customer = Customer(worker, open_clinic(app), "João Araújo")
    customer.say("book a cleaning tomorrow at 3pm with Ana", "yes")
    customer.staff(add_note, "Owes us 300")
    with app.transaction() as tx:
        tx.session.get_one(Record, customer.chat.customer.id).note = "Often late"
    text = frontdesk("customer", "export", "aurora", customer.address).out
    exported = json.loads(text)
    assert "João Araújo" in text and '_id"' not in text and "steps" not in exported
    (visit,) = exported["appointments"]
    assert visit["starts_at"] == "2027-03-02T15:00:00-05:00"
    assert [(each["service"], each["person"]) for each in visit["services"]] == [("Cleaning", "Ana")]
    assert [each["author"] for each in exported["messages"]] == ["customer", "assistant"] * 2
    notes, rest = str(exported.pop("staff_notes")), str(exported)
    assert all(note in notes and note not in rest for note in ("Owes us 300", "Often late"))


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_no_cell_is_a_formula_however_a_spreadsheet_splits_the_file(frontdesk, app, separator):
    business = add_business(app)
    texts = ["hello;=1+1;there", "a\t@SUM(1)", 'b; "=2";+3', "c\n=4\r-5", "=6", "plain; text, 1+1"]
    for text in texts:
        receive(app, business.id, Incoming("web", "x;=7", text, text))
    out = frontdesk("export", "aurora", "messages", "--format", "csv").out
    cells = [cell for row in csv.reader(io.StringIO(out, newline=""), delimiter=separator) for cell in row]
    assert not [cell for cell in cells if cell.lstrip(' "').startswith(("=", "+", "-", "@"))]
    rows = csv.DictReader(io.StringIO(out, newline=""))
    assert [row["text"].replace("'", "") for row in rows] == texts
    lines = frontdesk("export", "aurora", "messages").out.splitlines()
    assert [json.loads(line)["text"] for line in lines] == texts


def test_a_guarded_answer_is_read_back_as_it_was_written():
    answer, out = "Bring:\n- your card\n- a photo; +1 copy", io.StringIO()
    write_csv(out, ("question", "answer"), [("What do I bring?", answer)])
    assert "\n'- your card" in out.getvalue()
    assert read_file("answers.csv", out.getvalue().encode())[0].text == answer
