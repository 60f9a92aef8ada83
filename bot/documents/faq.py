"""Questions and answers, edited one at a time. They are kept as CSV documents, like any other FAQ."""

import io
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import count

from sqlalchemy.orm import Session

from bot.core.app import Transaction
from bot.core.csv_writer import write_csv
from bot.documents.uploads import put_document, remove_document
from business.businesses import Business
from business.documents import Document, digest_of, find_document, list_documents, lock_knowledge
from business.errors import UserError
from business.text import words
from business.text.folding import free_slug
from knowledge.columns import role
from knowledge.readers import UnreadableFile, read_file, read_tables
from knowledge.readers.cleaning import tidy

LONGEST_ANSWER = 3000
LONGEST_QUESTION = 300
MOST_WORDINGS = 30
LARGEST_EDITED = 2**20
"""Bytes. The web process reads a document that is edited, so a larger one is replaced by upload."""


@dataclass(frozen=True)
class FaqEntry:
    questions: tuple[str, ...]
    text: str
    id: str = ""
    topic: str = ""

    @property
    def version(self) -> str:
        return digest_of(repr((self.questions, self.text)).encode())[:16]


def typed_answer(questions: str, text: str) -> FaqEntry:
    """Check an entry typed in a form, which has one wording of the question a line."""
    wordings = tuple(dict.fromkeys(filter(None, tidy(questions).split("\n"))))
    if not wordings or not tidy(text):
        raise UserError("Write both a question and its answer.")
    if len(wordings) > MOST_WORDINGS or max(map(len, wordings)) > LONGEST_QUESTION:
        raise UserError("Keep to 30 wordings of the question, of up to 300 characters each.")
    if len(text) > LONGEST_ANSWER:
        raise UserError("Keep the answer under 3,000 characters. A longer text is better as a document.")
    return FaqEntry(wordings, tidy(text))


def answers_in(document: Document) -> tuple[FaqEntry, ...]:
    """The document's entries. Empty unless it is an FAQ that can be written again with nothing lost."""
    is_table = document.name.lower().endswith(".csv") and not document.website
    data = document.content if is_table else None
    return read_answers(document.name, data) if data and len(data) <= LARGEST_EDITED else ()


def all_answers(session: Session, business: Business) -> list[tuple[Document, FaqEntry]]:
    return [
        (document, answer)
        for document in list_documents(session, business.id)
        for answer in answers_in(document)
    ]


def add_answer(tx: Transaction, business: Business, answer: FaqEntry) -> None:
    lock_knowledge(tx.session, business.id)
    for _document, other in all_answers(tx.session, business):
        if words(answer.questions[0]) == words(other.questions[0]) != []:
            if other.text == answer.text and set(answer.questions) <= set(other.questions):
                return  # the form was sent twice
            raise UserError("That question already has an answer. An owner can edit it under Knowledge.")
    for number in count(1):
        name = f"answers-{number}.csv" if number > 1 else "answers.csv"
        document = find_document(tx.session, business.id, name)
        others = answers_in(document) if document else ()
        if others or not document or document.status == "removed":
            named = replace(answer, id=free_slug(answer.questions[0], [other.id for other in others]))
            _write(tx, business, name, [*others, named])
            return


def replace_answer(
    tx: Transaction, business: Business, document: Document, old: FaqEntry, new: FaqEntry
) -> None:
    """Change one entry. Call `lock_knowledge` before reading the document, as for `remove_answer`."""
    new = replace(new, id=old.id, topic=old.topic)
    _write(tx, business, document.name, [new if each == old else each for each in answers_in(document)])


def remove_answer(tx: Transaction, business: Business, document: Document, old: FaqEntry) -> None:
    if others := [each for each in answers_in(document) if each != old]:
        _write(tx, business, document.name, others)
    else:
        remove_document(tx, business, document.name)


def as_csv(answers: list[FaqEntry]) -> bytes:
    out = io.StringIO()
    rows = (
        (answer.id, question, "" if number else answer.text, answer.topic)
        for answer in answers
        for number, question in enumerate(answer.questions)
    )
    write_csv(out, ("id", "question", "answer", "topic"), rows)
    return out.getvalue().encode("utf-8-sig", errors="replace")


def _write(tx: Transaction, business: Business, name: str, answers: list[FaqEntry]) -> None:
    data = as_csv(answers)
    # One odd entry must not make the whole file unreadable, or swallow its neighbours.
    if [answer.id for answer in read_answers(name, data)] != [answer.id for answer in answers]:
        raise UserError("That could not be saved as a question and an answer. Try other words.")
    put_document(tx, business, name, data)


@lru_cache(maxsize=16)
def read_answers(name: str, data: bytes) -> tuple[FaqEntry, ...]:
    try:
        tables, passages = read_tables(name, data), read_file(name, data)
    except UnreadableFile:
        return ()
    roles = {role(column) for table in tables for column in table.header}
    is_plain = roles <= {"id", "question", "answer", "wordings", "topic"} and len(tables) == 1
    if not is_plain or tables[0].notes or not all(passage.questions for passage in passages):
        return ()
    taken, answers = {passage.name for passage in passages}, []
    for passage in passages:
        is_numbered = passage.name.startswith(f"{name}#")
        entry_id = free_slug(passage.questions[0], taken) if is_numbered else passage.name
        taken.add(entry_id)
        answers.append(FaqEntry(passage.questions, passage.text, entry_id, passage.heading))
    return tuple(answers)
