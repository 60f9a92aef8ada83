"""Filling in the owner's forms as a browser would."""

from io import BytesIO

from lxml import html
from sqlalchemy import select
from werkzeug.datastructures import MultiDict

from bot.conversations.handoffs import Handoff
from bot.documents.faq import FaqEntry, add_answer
from bot.documents.gaps import Asking, Gap
from bot.documents.trials import ask
from business.businesses import Business, catalog
from business.documents import list_documents


class OpenForm:
    """A page's form as it was drawn. It can be sent later, as from a tab that was left open."""

    def __init__(self, client, path, response=None):
        self.response = response = response or client.get(path)
        assert response.status_code in (200, 422), response.status_code
        tree = html.fromstring(response.text)
        for template in tree.xpath("//template"):
            template.drop_tree()
        form = tree.xpath("//main//form[@data-guard]")[0]
        self.client, self.path, self.values = client, form.action or path, MultiDict(form.form_values())
        self.faults = {
            notes.get("id").removesuffix("-notes"): notes.find_class("fault")[0].text_content().strip()
            for notes in form.xpath(".//*[@class = 'notes'][p[@class = 'fault']]")
        }

    def send(self, changes=None, **more):
        """Returns None if it was saved, and otherwise the form that came back. This one stays as drawn."""
        values = self.values.copy()
        for name, value in ((changes or {}) | more).items():
            values.setlist(name, value if isinstance(value, list) else [value])
        response = self.client.post(self.path, data=values)
        return None if response.status_code == 303 else OpenForm(self.client, self.path, response)


def save(client, path, changes=None, **more):
    refused = OpenForm(client, path).send(changes, **more)
    assert refused is None, refused.faults


def stored(app, business):
    with app.read() as session:
        return session.get_one(Business, business.id)


def entry_path(app, business, kind, key):
    with app.read() as session:
        return f"/settings/catalog/{catalog(session, business)[kind, key].id}"


def documents_of(app, business):
    with app.read() as session:
        return {document.name: document for document in list_documents(session, business.id)}


def fill_knowledge(app, business, text, source):
    """An answer, a trial and a gap, with `text` wherever it can be typed. There must be a handoff."""
    with app.transaction() as tx:
        add_answer(tx, business, FaqEntry((text,), text))
        result = {
            "outcome": "answered",
            "reply": text,
            "choices": [text],
            "sources": [],
            "passages": [source],
        }
        ask(tx, business, text).result = result
        gap = Gap(business_id=business.id)
        tx.session.add(gap)
        tx.session.flush()
        handoff_id = tx.session.scalar(select(Handoff.id))
        tx.session.add(Asking(business_id=business.id, gap_id=gap.id, handoff_id=handoff_id))


def upload(client, name, data):
    client.post("/knowledge/upload", data={"files": (BytesIO(data), name)})
