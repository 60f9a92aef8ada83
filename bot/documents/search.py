"""A worker's search over every business's knowledge. It follows the database by version."""

import logging
import time
from collections import OrderedDict, defaultdict
from collections.abc import Sequence
from threading import Lock, RLock

from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError

from bot.core.app import App
from bot.documents.cache import PassageCache
from bot.documents.store import explaining_models, model_of
from business.businesses import Business
from knowledge.index import Index
from knowledge.lexicon import Term
from knowledge.models.embedding import Vectors, relevance
from knowledge.passage_vectors import Encoder, index_vector
from knowledge.passages import Passage
from knowledge.ranking import Candidate
from knowledge.search import Found, Search

log = logging.getLogger(__name__)

BY_MEANING = 30
BY_WORDS = 15
PASSAGES_IN_MEMORY = 100_000
"""Past this, the businesses that were searched longest ago are read again when next needed."""
WARMED_BUSINESSES = 20
SERVER_REST_SECONDS = 30
"""After a Chroma server has failed twice in a row, turns do not each wait for it."""


class DocumentSearch:
    """Safe to share between threads. Every passage leaves it with the prices and hours of the settings."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._index = Index(app.config.data / "index", app.config.get("CHROMA_URL"))
        self._shelves: OrderedDict[int, PassageCache] = OrderedDict()
        self._guard = Lock()
        self._healing = Lock()
        self._faults = 0
        self._resting_until = 0.0
        # One for each business, so that a long catch-up holds up nobody else's customers.
        self._catching_up: defaultdict[int, RLock] = defaultdict(RLock)

    def search(
        self,
        business: Business,
        question: str,
        *,
        previous: str = "",
        language: str = "",
        rerank: bool = True,
    ) -> Found:
        """`previous` is the question that this one may follow up, and `language` the customer's."""
        shelf = self._shelf(business)
        if not shelf.keys:
            return Found([], "none", [])

        def gather(vector: Vectors, terms: Sequence[Term]) -> list[Candidate]:
            by_meaning = shelf.ids_of(self._nearest(business, shelf, index_vector(vector)))
            return shelf.candidates({*by_meaning, *shelf.lexicon.best(terms, BY_WORDS)})

        search = Search(shelf.encoder, shelf.lexicon, gather, shelf.clashes.correct, language, rerank)
        with explaining_models():
            found = search.find(question, previous)
        if not previous and (taught := shelf.taught(question)):
            return found.answered_by(taught)
        return found

    def taught(self, business: Business, question: str) -> Passage | None:
        """The answer to a question that is asked word for word."""
        return self._shelf(business).taught(question)

    def passage(self, business: Business, name: str) -> Passage | None:
        return self._shelf(business).passage(name)

    def forget_index(self) -> None:
        """Empty this process's index folder. Each business's part is built again when it is needed."""
        self._heal(self._faults)

    def rebuild(self, business: Business) -> int:
        """Write the business's vectors to the index again, and say how many there are."""
        shelf = self._shelf(business)
        self._index.sync(shelf.section, shelf.keys, shelf.index_vectors, afresh=True)
        return len(shelf.keys)

    def warm_up(self) -> None:
        """Load the models and catch up, so that the first customer need not wait for it."""
        with self._app.read() as session:
            businesses = session.scalars(
                select(Business).order_by(Business.id).limit(WARMED_BUSINESSES)
            ).all()
        with explaining_models():
            Encoder("", model_of(self._app)).encode(["Hello"])
            relevance("Olá", ["Olá"])
        for business in businesses:
            self.search(business, "Where can I park?")

    def close(self) -> None:
        self._index.close()

    def _shelf(self, business: Business) -> PassageCache:
        # The caller's row may be older than the last load.
        with self._app.read() as session:
            business = session.get_one(Business, business.id)
        with self._lock_of(business):
            shelf = self._shelves.get(business.id)
            if not shelf or not shelf.is_current(business):
                shelf = PassageCache(self._app, business.id)
            shelf.follow_settings(business)
            with self._guard:
                self._shelves[business.id] = shelf
                self._shelves.move_to_end(business.id)
                held = sum(kept.section.size for kept in self._shelves.values())
                while held > max(PASSAGES_IN_MEMORY, shelf.section.size):
                    held -= self._shelves.popitem(last=False)[1].section.size
            return shelf

    def _lock_of(self, business: Business) -> RLock:
        with self._guard:
            return self._catching_up[business.id]

    def _nearest(self, business: Business, shelf: PassageCache, vector: Vectors) -> list[str]:
        """Nothing, if the index fails twice: the search then goes by words alone."""
        for attempt in range(2):
            faults = self._faults
            try:
                with self._lock_of(business):
                    if time.monotonic() < self._resting_until:
                        return []
                    if shelf.indexed_at != faults:
                        self._index.sync(shelf.section, shelf.keys, shelf.index_vectors)
                        shelf.indexed_at = faults
                keys = self._index.nearest(shelf.section, vector, BY_MEANING)
                if keys:
                    return keys
                shelf.indexed_at = None
            except SQLAlchemyError:
                raise
            except Exception as error:  # Chroma reports a damaged folder in many ways
                log.warning("The search index failed, and is being rebuilt: %s", error)
                if attempt and self._app.config.get("CHROMA_URL"):
                    self._resting_until = time.monotonic() + SERVER_REST_SECONDS
                self._heal(faults)
        return []

    def _heal(self, faults: int) -> None:
        """Of the threads that met one fault, only the first starts the index again."""
        with self._healing:
            if faults == self._faults:
                self._index.discard()
                self._faults += 1
