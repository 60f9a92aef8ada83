"""Whether to answer with the best passage, offer a choice, or admit to not knowing."""

from dataclasses import dataclass
from itertools import zip_longest
from math import log
from typing import Literal

from knowledge.lines import has_price, listed_price
from knowledge.models.embedding import relevance
from knowledge.passages import Passage
from knowledge.quoting import opens_with_yes_or_no, quote, quote_rows
from knowledge.ranking import FEW_WORDINGS, PRICED, Ranked
from knowledge.statements.service_names import prices_what_was_asked
from knowledge.twins import may_be_meant
from knowledge.words import asks_price, bare

Verdict = Literal["answer", "choose", "none"]

# Thresholds of `_confidence`.
ANSWER = 1.08
ANSWER_ALONE = 0.9
"""Where nothing else is worth offering."""
CHOOSE = 0.64
WORTH_RERANKING = 0.4
BEYOND_DOUBT = 1.5

RERANKED = 3
"""Sentences or entries."""
IRRELEVANT = -5
"""The reranker's score below which it tells nothing."""
PER_RELEVANCE = 0.035
RERANKING_COSTS = 0.2
"""Reranking only adds to scores, so this is taken off the confidence."""

# How much of what a shared topic adds to a score counts towards the confidence. Entries of an FAQ on one
# topic are often about different things, so there it makes a choice sooner than an answer.
TOPIC_IN_PROSE, TOPIC_FOR_A_CHOICE, TOPIC_FOR_AN_ANSWER = 0.8, 0.5, 0.2
ANOTHER_TOPIC, ANOTHER_SERVICE = 0.05, 0.3
"""Taken off the confidence where the passage does not speak of the question's."""
ON_TOPIC, SURELY_ON_TOPIC = 0.4, 0.8

UNRELATED_SCORE = 0.25
TIE = 0.04
NEAR = 0.2
"""A choice scores within this of the best."""
SPOKEN_OF = 0.45
"""A word that overlaps this much counts as mentioned."""
SAME_QUESTION = 0.85
"""The share of their words that two questions must have in common, for a yes to one to answer the other."""


@dataclass(frozen=True)
class Hit:
    passage: Passage
    score: float


@dataclass(frozen=True)
class Found:
    hits: list[Hit]
    """The best five distinct entries, best first, whatever the verdict."""
    verdict: Verdict
    choices: list[Hit]
    """Up to three of the hits that are worth offering. None where the verdict is "none"."""
    reranked: bool = False
    quote: str = ""
    """The words to send, where the verdict is "answer"."""

    def answered_by(self, passage: Passage) -> "Found":
        """The same hits, led by a passage that is known to be the answer."""
        best = Hit(passage, max((hit.score for hit in self.hits), default=1))
        others = [hit for hit in self.hits if hit.passage.name != passage.name]
        return Found([best, *others[:4]], "answer", [best], self.reranked, passage.text)


def judge(question: str, ranked: list[Ranked], rerank: bool, asked: str) -> Found:
    """`asked` is the customer's latest words, which alone say whose price is wanted."""
    # The next best is no answer to a question about something that is withheld.
    unanswerable = not ranked or ranked[0].withheld
    ranked = [one for one in ranked if not one.withheld]
    if unanswerable:
        return Found(_hits(ranked), "none", [])
    price = asks_price(question)
    confidence = first_confidence = _confidence(ranked, price)
    # Between the entries of an English FAQ, the two embedding models already do what the reranker would.
    helps = not ranked[0].english or any(one.sentences for one in ranked[:2])
    reranked = rerank and helps and WORTH_RERANKING <= first_confidence < BEYOND_DOUBT
    if reranked:
        ranked = _rerank(question, ranked)
        confidence = _confidence(ranked, price) - RERANKING_COSTS
    surely = min(confidence, _confidence(ranked, price, TOPIC_FOR_AN_ANSWER) - RERANKING_COSTS * reranked)
    best, hits = ranked[0], _hits(ranked)

    shown = [one for one in ranked[:5] if Hit(one.passage, one.score) in hits]
    near = [one for one in shown if one.score >= best.score - NEAR and _is_plausible(one, price)]
    twins = [one for one in shown[1:] if may_be_meant(one, best)]
    offered = {
        (one.passage.title, one.passage.text): Hit(one.passage, one.score) for one in reversed(near + twins)
    }
    choices = sorted(offered.values(), key=hits.index)[:3]
    # The reranker is harsh on chatty messages, so its doubt may stop an answer but not a choice.
    # Nor do other passages on the same topic, though they keep the best from standing out.
    is_on_topic = best.agreement.on_topic >= SURELY_ON_TOPIC and not best.passage.questions
    if (max(confidence, first_confidence) < CHOOSE and not is_on_topic) or not near:
        return Found(hits, "none", [], reranked)
    # Two entries of an FAQ on one topic mostly agree, but two rows of a price list do not.
    tied = (price or not (best.passage.questions or best.sentences)) and any(
        best.score - other.score < TIE and other.passage.text != best.passage.text for other in choices[1:]
    )
    if (
        surely < (ANSWER if choices[1:] or best.passage.questions[FEW_WORDINGS:] else ANSWER_ALONE)
        or choices[0] != hits[0]
        or (price and best.agreement.off_service >= SURELY_ON_TOPIC and best.overlap.swapped > 0)
        # With no word in common, only a topic that is beyond doubt makes an answer.
        or (best.overlap.best < SPOKEN_OF and ON_TOPIC <= best.agreement.on_topic < SURELY_ON_TOPIC)
        or tied
        or twins
        or any(_contradicts(other, best) for other in ranked[1:5])
        # Beside a weight that fits, a further word names what was weighed: "a 30kg labrador".
        or not (best.fits or prices_what_was_asked(asked, best.passage) == "yes")
    ):
        return Found(hits, "choose", choices, reranked)
    return Found(hits, "answer", choices, reranked, words_of(best))


def words_of(one: Ranked) -> str:
    if one.rows:
        return quote_rows(one.rows)
    passage, is_the_same = one.passage, min(one.overlap.asked, one.overlap.subject) >= SAME_QUESTION
    if passage.questions and not is_the_same and opens_with_yes_or_no(passage.text):
        # "Yes, against your ID" is false in reply to "do you buy bikes?", and true under "Do you lend one?".
        return f"{passage.questions[0]}\n{passage.text}"
    return quote(passage, [sum(both) for both in zip_longest(one.sentences, one.support, fillvalue=0)])


def _hits(ranked: list[Ranked]) -> list[Hit]:
    """An item that comes in sizes counts once, unless it is the best."""
    hits = [Hit(row, one.score) for one in ranked[:1] for row in one.rows[:3] or [one.passage]]
    return [*hits, *(Hit(one.passage, one.score) for one in ranked[1:])][:5]


def _contradicts(other: Ranked, best: Ranked) -> bool:
    """Whether another file, such as last year's list, gives what was asked about another price."""
    ours, theirs = best.passage, other.passage
    if ours.file == theirs.file or bare(ours.title) != bare(theirs.title):
        return False
    prices = listed_price(ours.text), listed_price(theirs.text)
    return None not in prices and prices[0] != prices[1] and other.overlap.asked > best.overlap.asked - 0.1


def _confidence(ranked: list[Ranked], price: bool, topic_in_an_faq: float = TOPIC_FOR_A_CHOICE) -> float:
    """How sure the best passage is: it must score well, and also stand out from the rest."""
    best = ranked[0]
    trust = topic_in_an_faq if best.passage.questions else TOPIC_IN_PROSE
    scores = [one.score - (1 - trust) * one.agreement.bonus for one in ranked[:8]]
    # Having a price puts a passage first, but does not make it the right price.
    scores = [
        score - PRICED * (price and has_price(one.passage.text))
        for score, one in zip(scores, ranked, strict=False)
    ]
    score = scores[0]
    scores += [min(UNRELATED_SCORE, scores[-1])] * (8 - len(scores))
    if best.sentences:  # standing out from what is wholly unrelated proves nothing
        scores = [max(score, UNRELATED_SCORE) for score in scores]
    above_the_rest = score - sum(scores) / len(scores)
    above_the_next = min(score - max(scores[1:]), 0.25)
    swapped = (0.4 if price else 0.25) * best.overlap.swapped
    about = best.agreement
    astray = ANOTHER_TOPIC * about.off_topic + ANOTHER_SERVICE * about.off_service * (1 - about.on_topic)
    if best.sentences:
        # A sentence is never much like a question, so standing out counts for more than its score.
        # A long question shares words with some sentence on its topic, whether or not that answers it.
        luck = 0.68 * log(max(1, best.overlap.count / 3))
        return (
            0.25 + 0.4 * score + 2 * above_the_rest + 2.5 * above_the_next - luck - swapped * price - astray
        )
    # Among many wordings, one is more likely to be close by chance.
    luck = 0.12 * log(max(1, len(best.passage.questions)))
    return score + 1.5 * above_the_rest + 0.5 * above_the_next - luck - swapped - astray


def _is_plausible(one: Ranked, price: bool) -> bool:
    """Whether it is worth offering. All prices are a little alike, so a price needs a closer match."""
    near_enough = 0.48 + 0.1 * one.overlap.swapped if price else 0.22 if one.sentences else 0.33
    about = one.agreement
    is_related = one.overlap.best >= SPOKEN_OF or one.meaning >= near_enough
    is_related = is_related or max(about.on_topic, about.on_service) >= ON_TOPIC
    # "Do you do hearing tests?" shares a word with "eye test", and nothing else.
    is_another_service = (
        about.off_service >= SURELY_ON_TOPIC and about.on_topic < ON_TOPIC and one.overlap.asked < 0.7
    )
    return is_related and not (one.another_model or is_another_service)


def _rerank(question: str, ranked: list[Ranked]) -> list[Ranked]:
    """Have the reranker read the best few sentences or entries, and add its opinion to their scores."""
    parts = [(score, one, at) for one in ranked for at, score in enumerate(one.sentences or [one.score])]
    parts = sorted(parts, key=lambda part: -part[0])[:RERANKED]
    parts = [part for part in parts if part[0] >= ranked[0].score - NEAR]
    texts = [_under_title(one, at) if one.sentences else one.profile.views[0] for _, one, at in parts]
    for (score, one, at), logit in zip(parts, relevance(question, texts), strict=True):
        score += PER_RELEVANCE * max(float(logit) - IRRELEVANT, 0)
        if one.sentences:
            one.sentences[at] = score
        one.score = max(one.score, score)
    return sorted(ranked, key=lambda one: -one.score)


def _under_title(one: Ranked, at: int) -> str:
    title, sentence = one.passage.title, one.profile.views[at + 1]
    return f"{title}: {sentence}" if one.passage.heading and not sentence.startswith(title) else sentence
