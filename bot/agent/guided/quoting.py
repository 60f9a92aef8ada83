"""What a search leads to: the source's own words, a choice of passages, or staff."""

from dataclasses import replace
from textwrap import shorten

from bot.agent.moves import Escalate, Move, Say, cite
from bot.agent.turn import Turn
from bot.conversations.details import HandoffEvidence
from bot.conversations.messages import Choice
from knowledge.lines import has_price
from knowledge.passage_vectors import sentences_of
from knowledge.passages import Passage
from knowledge.search import Found
from knowledge.statements.service_names import prices_what_was_asked
from knowledge.statements.thesaurus import concepts, known_services
from knowledge.words import asks_price

LABEL_LENGTH = 72
CLEAR_LEAD = 0.1
"""Entries of an FAQ that score closer than this are offered as a choice, with no answer shown."""


def documented(turn: Turn, question: str, background: str = "") -> list[Move]:
    """Quote the passage that answers the question, if one clearly does."""
    found = turn.search(question, background)
    return [quote(turn, found)] if found.verdict == "answer" else []


def quote(turn: Turn, found: Found) -> Say:
    turn.memory.topic = "documents"
    return Say(found.quote, sources=[cite(found.hits[0].passage, found.hits[0].score)], outcome="answered")


def is_a_priced_row(passage: Passage) -> bool:
    return has_price(passage.text) and not (passage.questions or sentences_of(passage))


def not_found(turn: Turn, question: str, lead: str = "") -> Escalate:
    """Hand a question to staff, with the closest passages."""
    passages = [cite(hit.passage, hit.score) for hit in turn.search(question).hits[:3]]
    score = passages[0]["score"] if passages else None
    evidence = HandoffEvidence(message=question, score=score, passages=passages)
    return Escalate("answer_not_found", evidence, lead=lead)


def did_you_mean(turn: Turn, question: str, background: str, first: list[Choice]) -> Say:
    found = turn.search(question, background)
    hits = found.choices[: 3 - len(first)] if found.verdict == "choose" or not first else []
    titles = [hit.passage.title for hit in hits]
    choices = list(first)
    for hit, title in zip(hits, titles, strict=True):
        label = title if titles.count(title) == 1 else hit.passage.text
        value = {"name": hit.passage.name, "question": question}
        choices.append(Choice(shorten(label, LABEL_LENGTH, placeholder="…"), "passage", value))
    if len(choices) == 1:
        choices = [replace(choices[0], means="yes")]
    none = Choice(turn.translator.say("button.none"), "none_of_these", {"question": question}, means="no")
    sources = [cite(hit.passage, hit.score) for hit in hits]
    best = hits[0].passage if hits and not first else None
    if best:  # so that "the yoga one" narrows the question
        turn.memory.topic = "documents"
    is_close = best and best.questions and any(hits[0].score - other.score < CLEAR_LEAD for other in hits[1:])
    names_a_price = asks_price(question) or concepts(question) & known_services()
    may_misprice = best and names_a_price and prices_what_was_asked(question, best) != "yes"
    if best and not is_close and not may_misprice:
        # A heading says too little to choose by, so the likeliest words are shown with the doubt.
        likeliest = turn.worker.library.quote(turn.business, best, f"{background} {question}")
        text = turn.translator.say("chat.may_help", quote="\n".join([*best.questions[:1], likeliest]))
        missed = replace(none, label=turn.translator.say("button.not_it"), means="")
        return Say(text, [*choices[1:], missed], sources, "clarifying")
    return Say(turn.translator.say("chat.did_you_mean"), [*choices, none], sources, "clarifying")
