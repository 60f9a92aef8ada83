"""A worker's search over every business's knowledge. It follows the database by version."""

import logging
import time
from collections import OrderedDict, defaultdict
from collections.abc import Sequence
from itertools import islice
from threading import Lock, RLock

from sqlalchemy import bindparam, select
from sqlalchemy.exc import SQLAlchemyError

from bot.core.app import App
from bot.documents.cache import PassageCache
from bot.documents.store import explaining_models, model_of
from business.businesses import Business, DeletedBusiness
from knowledge.index import Index
from knowledge.lexicon import Term
from knowledge.models.embedding import Vectors
from knowledge.passage_vectors import Encoder, index_vector
from knowledge.passages import Passage
from knowledge.ranking import Candidate
from knowledge.search import Found, Search, points_back

log = logging.getLogger(__name__)

BY_MEANING = 30
BY_WORDS = 15
PASSAGES_IN_MEMORY = 100_000
"""Past this, the businesses that were searched longest ago are read again when next needed."""
KEPT_WITH_VECTORS = 16
"""So many businesses, those searched last, may keep their vectors in memory: about a megabyte each."""
WARMED_BUSINESSES = 20
SERVER_REST_SECONDS = 30
"""After a Chroma server has failed twice in a row, turns do not each wait for it."""
_STAMP = select(
    Business.knowledge_version, Business.settings_json, Business.closed_from, Business.closed_until
).filter_by(id=bindparam("id"))
"""All that a business's cache depends on."""


class DocumentSearch:
    """Finds passages, corrected from the settings. Safe to share between threads."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._index = Index(app.config.data / "index", app.config.get("CHROMA_URL"))
        self._caches: OrderedDict[int, PassageCache] = OrderedDict()
        self._lock = Lock()
        self._resetting = Lock()
        self._resets = 0
        self._skip_index_until = 0.0
        self._forgotten: set[str] = set()
        # One for each business, so that a long catch-up holds up nobody else's customers.
        self._catching_up: defaultdict[int, RLock] = defaultdict(RLock)

    def search(
        self,
        business: Business,
        question: str,
        *,
        previous: str = "",
        background: str = "",
        language: str = "",
        rerank: bool = True,
    ) -> Found:
        """Search for a question. `previous` is the last one, and `background` the message's other clauses."""
        cache = self._cache_of(business)
        if not cache.keys:
            return Found([], "none", [])
        with explaining_models():
            found = self._search(business, cache, language, rerank).find(question, previous, background)
        if not (previous and points_back(question)) and (taught := cache.taught(question)):
            return found.answered_by(taught)
        return found

    def quote(self, business: Business, passage: Passage, question: str) -> str:
        """The words of a passage to send, once the customer has picked it as the answer to a question."""
        with explaining_models():
            return self._search(business, self._cache_of(business)).quote(passage, question)

    def taught(self, business: Business, question: str) -> Passage | None:
        """The answer to a question that is asked word for word."""
        return self._cache_of(business).taught(question)

    def passage(self, business: Business, name: str) -> Passage | None:
        return self._cache_of(business).passage(name)

    def all_if_small(self, business: Business) -> list[Passage]:
        """Every passage, if they are few enough to go whole into a model's prompt. Otherwise none."""
        return self._cache_of(business).all_if_small()

    def forget_index(self) -> None:
        """Empty this process's index folder. Each business's part is built again when it is needed."""
        self._reset_index(self._resets)

    def forget_deleted(self) -> None:
        """Drop the deleted businesses from this process's memory and index, each once."""
        with self._app.read() as session:
            deleted = set(session.scalars(select(DeletedBusiness.index_key))) - self._forgotten
        if not deleted:
            return
        with self._lock:
            for business_id, cache in list(self._caches.items()):
                if cache.section.owner in deleted:
                    del self._caches[business_id]
        try:
            self._index.remove(deleted)
        except Exception as error:  # Chroma fails in many ways
            log.warning("A deleted business is still in the search index, until the next try: %s", error)
        else:
            self._forgotten |= deleted

    def rebuild(self, business: Business) -> int:
        """Write the business's vectors to the index again, and say how many there are."""
        cache = self._cache_of(business)
        self._index.sync(cache.section, cache.keys, cache.index_vectors, afresh=True)
        return len(cache.keys)

    def warm_up(self) -> None:
        """Load the encoders and catch up, so that the first customer need not wait for it.

        The reranker is loaded when it is first needed, which beside a language model is seldom.
        """
        with self._app.read() as session:
            businesses = session.scalars(
                select(Business).order_by(Business.id).limit(WARMED_BUSINESSES)
            ).all()
        with explaining_models():
            Encoder("", model_of(self._app)).encode(["Hello"])
        for business in businesses:
            self.search(business, "Where can I park?", rerank=False)

    def close(self) -> None:
        self._index.close()

    def _search(
        self, business: Business, cache: PassageCache, language: str = "", rerank: bool = True
    ) -> Search:
        def gather(vector: Vectors, terms: Sequence[Term]) -> list[Candidate]:
            by_meaning = cache.ids_of(self._nearest(business, cache, index_vector(vector)))
            return cache.shortlisted({*by_meaning, *cache.lexicon.best(terms, BY_WORDS)})

        return Search(cache.encoder, cache.lexicon, gather, cache.clashes.correct, language, rerank)

    def _cache_of(self, business: Business) -> PassageCache:
        # The caller's row may be older than the last load. Mostly nothing has changed, which is quick to see.
        with self._app.engine.connect() as connection:
            stamp = connection.execute(_STAMP, {"id": business.id}).one()
        with self._lock:
            if (cache := self._caches.get(business.id)) and cache.checked_at == stamp:
                self._mark_used(business.id)
                return cache
        with self._app.read() as session:
            business = session.get_one(Business, business.id)
        with self._lock_of(business):
            cache = self._caches.get(business.id)
            if not cache or not cache.is_current(business):
                cache = PassageCache(self._app, business.id)
            cache.follow_settings(business)
            cache.checked_at = tuple(getattr(business, column.name) for column in _STAMP.selected_columns)
            with self._lock:
                self._caches[business.id] = cache
                self._mark_used(business.id)
                held = sum(kept.section.size for kept in self._caches.values())
                while held > max(PASSAGES_IN_MEMORY, cache.section.size):
                    held -= self._caches.popitem(last=False)[1].section.size
            return cache

    def _mark_used(self, business_id: int) -> None:
        """Make its cache the last to be dropped. Call it with the lock held."""
        self._caches.move_to_end(business_id)
        for older in islice(reversed(self._caches.values()), KEPT_WITH_VECTORS, KEPT_WITH_VECTORS + 1):
            older.drop_vectors()

    def _lock_of(self, business: Business) -> RLock:
        with self._lock:
            return self._catching_up[business.id]

    def _nearest(self, business: Business, cache: PassageCache, vector: Vectors) -> list[str]:
        """The keys of the nearest passages. Empty if the index fails twice: the search then goes by words."""
        for attempt in range(2):
            resets = self._resets
            try:
                with self._lock_of(business):
                    if time.monotonic() < self._skip_index_until:
                        return []
                    if cache.indexed_at != resets:
                        self._index.sync(cache.section, cache.keys, cache.index_vectors)
                        cache.indexed_at = resets
                keys = self._index.nearest(cache.section, vector, BY_MEANING)
                if keys:
                    return keys
                cache.indexed_at = None
            except SQLAlchemyError:
                raise
            except Exception as error:  # Chroma reports a damaged folder in many ways
                log.warning("The search index failed, and is being rebuilt: %s", error)
                if attempt and self._app.config.get("CHROMA_URL"):
                    self._skip_index_until = time.monotonic() + SERVER_REST_SECONDS
                self._reset_index(resets)
        return []

    def _reset_index(self, resets: int) -> None:
        """Discard the index. Of the threads that met one fault, only the first does so."""
        with self._resetting:
            if resets == self._resets:
                self._index.discard()
                self._resets += 1
