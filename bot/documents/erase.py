"""Taking an erased customer's details out of taught answers, and out of their earlier versions."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from bot.conversations.chats import Chat
from bot.conversations.messages import Message
from bot.core.app import Transaction
from bot.documents.faq import FaqEntry, as_csv, read_answers
from bot.documents.uploads import put_document, remove_document
from bot.documents.versions import versions_of
from business.businesses import Business
from business.customers import Address, Customer
from business.documents import Document, StoredPassage, digest_of, list_documents, lock_knowledge
from business.text import WORD, aligned, clause_spans, sentences, words
from business.text.folding import free_slug
from business.users import team
from knowledge.words import ALL_COMMON, bare

GREETING_WORDS = 2
"""So many may stand before the name in a greeting, as in "Good morning Maria"."""


class PersonalDetails:
    """What shows that a taught answer holds something of one customer's.

    Their address, number or full name does anywhere. A single name may be anyone's, so it does only in an
    answer that was taught from their chat.
    """

    def __init__(
        self, session: Session, business: Business, customer: Customer, names: Collection[str]
    ) -> None:
        settings = business.settings
        ours = [settings.name, settings.address, *(one.name for one in (*settings.staff, *settings.offered))]
        ours += (user.name for user in team(session, business))
        self._names = {word for name in names for word in words(name) if word.isalpha() and word[1:]}
        self._names -= set(words(" ".join(ours)))
        whole = [
            r"\W+".join(words(name)) for name in names if words(name)[1:] and self._names & {*words(name)}
        ]
        whole += (re.escape(one.address) for one in customer.addresses if one.channel == "email")
        own_number = re.sub(r"\D", "", settings.phone)
        numbers = (one.phone[-7:] for one in customer.addresses if one.phone)
        patterns = [rf"\b{one}\b" for one in whole]
        patterns += (r"[ ().-]{0,3}".join(one) + r"(?!\d)" for one in numbers if one not in own_number)
        self._whole = re.compile("|".join(patterns) or "(?!)")
        chats = select(Chat.id).join(Address).where(Address.customer_id == customer.id)
        by_people = Message.author.in_(("customer", "staff"))
        said = session.scalars(select(Message.text).where(Message.chat_id.in_(chats), by_people))
        self._said = "\n".join(f" {bare(text)} " for text in said)

    def taken_from(self, answers: Sequence[FaqEntry]) -> list[FaqEntry]:
        """The answers without these details. One that would be garbled or untrue without them is left out."""
        kept, ids = [], {answer.id for answer in answers}
        for answer in answers:
            names = self._names if self._is_from_their_chat(answer) else set()
            text = self._without_greetings(answer.text, names)
            questions = tuple(filter(None, (self._anonymous(one, names) for one in answer.questions)))
            if not questions or not words(text) or any(self._mentions(text, names)):
                continue
            answer_id = answer.id  # it is made of the first question's words
            left_in_id = set(words(answer_id)) - set(words(questions[0]))
            if questions[0] != answer.questions[0] or names & left_in_id:
                ids.add(answer_id := free_slug(questions[0], ids - {answer.id}))
            kept.append(replace(answer, id=answer_id, questions=questions, text=text))
        return kept

    def _is_from_their_chat(self, answer: FaqEntry) -> bool:
        """Whether they or staff wrote one of its sentences there. "Yes, of course" is in every chat."""
        written = (bare(one) for text in (*answer.questions, answer.text) for one in sentences(text))
        telling = (one for one in written if len(one.split()) > 3 or self._names & set(one.split()))
        return any(f" {one} " in self._said for one in telling)

    def _mentions(self, text: str, names: set[str]) -> Iterator[tuple[int, int]]:
        """Where the text has a detail. As "white" and "May" are words too, a name must be written as one."""
        plain = aligned(text)
        yield from (found.span() for found in self._whole.finditer(plain))
        for number, (start, end) in enumerate(clause_spans(text)):
            said = list(WORD.finditer(plain, start, end))
            for at, word in enumerate(said):
                if word[0] in ALL_COMMON:
                    is_name = text[word.start()].isupper() and (at > 0 or len(said) == 1)
                else:
                    ends_greeting = number == 0 and at == len(said) - 1 and at <= GREETING_WORDS
                    is_name = text[word.start()].isupper() or ends_greeting
                if is_name and word[0] in names:
                    yield word.span()

    def _without_greetings(self, text: str, names: set[str]) -> str:
        """The text without the name in "Hi Maria!" or "Of course, Maria."."""
        mentions, left = list(self._mentions(text, names)), text
        for number, (start, end) in reversed(list(enumerate(clause_spans(text)))):
            at = min((first for first, _ in mentions if start <= first < end), default=None)
            if at is None or not self._names.issuperset(words(text[at:end])):
                continue
            if len(words(text[start:at])) <= (GREETING_WORDS if number == 0 else 0):
                before, after = left[:at].rstrip(", "), left[end:]
                left = before + (after if before[-1:].isalnum() else after.lstrip(",.!"))
        return left.strip()

    def _anonymous(self, question: str, names: set[str]) -> str:
        """The question without the words that introduce its asker. Empty if it is itself about them."""
        if not (last := max((end for _, end in self._mentions(question, names)), default=0)):
            return question
        start = next((start for start, _ in clause_spans(question) if start >= last), len(question))
        return question[start:].strip() if "?" in question[start:] else ""


def documents_with(session: Session, business: Business, details: PersonalDetails) -> list[str]:
    """The files of taught answers that hold the details. It reads every version, so hold no lock."""
    documents = list_documents(session, business.id, removed=True)
    return [
        document.name
        for document in documents
        if re.fullmatch(r"answers(?:-\d+)?(?: \(\d+\))?\.csv", document.name, re.IGNORECASE)
        and any(_cleaned(document, data, details) != data for data in _contents(session, document))
    ]


def erase_from_answers(
    tx: Transaction, business: Business, names: Collection[str], details: PersonalDetails
) -> None:
    """Rewrite these files, the passages that were made of them, and their earlier versions."""
    if names:
        lock_knowledge(tx.session, business.id)
    for document in list_documents(tx.session, business.id, removed=True):
        if document.name not in names:
            continue
        if (latest := _cleaned(document, document.content, details)) != document.content:
            if latest:
                put_document(tx, business, document.name, latest)
            else:
                remove_document(tx, business, document.name)
        # This version answers until a worker has read the latest.
        if (in_use := _cleaned(document, document.data, details)) != document.data:
            document.data, document.digest = in_use, digest_of(in_use) if in_use else ""
            document.outdated = bool(in_use)
            tx.session.execute(delete(StoredPassage).filter_by(document_id=document.id))
        for version in versions_of(tx.session, document):
            if data := _cleaned(document, version.data, details):
                version.data, version.digest = data, digest_of(data)
            else:
                tx.session.delete(version)


def _contents(session: Session, document: Document) -> Iterable[bytes | None]:
    return document.upload, document.data, *(version.data for version in versions_of(session, document))


def _cleaned(document: Document, data: bytes | None, details: PersonalDetails) -> bytes | None:
    """The file without the details, or None if no answer is left."""
    answers = list(read_answers(document.name, data)) if data else []
    if (kept := details.taken_from(answers)) == answers:
        return data
    return as_csv(kept) if kept else None
