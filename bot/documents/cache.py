"""A worker's in-memory index of one business's passages. Their text and vectors stay in the database."""

from collections.abc import Collection, Iterator, Sequence

from sqlalchemy import select

from bot.core.app import App
from bot.documents.clashes.checks import worker_finder
from bot.documents.store import embed_outdated
from business.businesses import Business
from business.documents import Document, StoredPassage, digest_of
from knowledge.index import IndexSection
from knowledge.lexicon import Lexicon
from knowledge.models.embedding import Vectors
from knowledge.passage_vectors import index_vector, unpack
from knowledge.passages import Passage
from knowledge.ranking import Candidate
from knowledge.words import bare, terms

SMALL_PASSAGES, SMALL_CHARACTERS = 80, 12_000
_PASSAGE = (StoredPassage.id, Document.name, StoredPassage.name, StoredPassage.text)
_DETAILS = (StoredPassage.questions, StoredPassage.heading, StoredPassage.page)


class PassageCache:
    def __init__(self, app: App, business_id: int) -> None:
        self._app = app
        self._business_id = business_id
        self._ids: dict[str, int] = {}
        self._whole: tuple[object, list[Passage]] | None = None
        """The result of `all_if_small`, with the clash finder that corrected it."""
        self._with_vectors: dict[int, Candidate] = {}
        """All of a small business's passages, by id, once it has been searched."""
        self._renamed: dict[int, str] = {}
        self._taught: dict[str, dict[str, int]] = {}
        """For each wording of a question, a passage's id for each answer that it has."""
        self.indexed_at: int | None = None
        """The count of index resets when these passages were last written to the index."""
        self.checked_at: tuple[object, ...] = ()
        """The state of the business when this was last found to be current."""
        self.encoder = embed_outdated(app, business_id, urgent=True)
        with app.read() as session:
            business = session.get_one(Business, business_id)
        # Read before the passages, so that a change in between is noticed by the next search.
        self.version = business.knowledge_version
        self.lexicon = Lexicon(self._read_passages())
        self.clashes = worker_finder(app, business)
        self.section = IndexSection(business.index_key, self.encoder.model, len(self._ids))

    @property
    def keys(self) -> Collection[str]:
        return self._ids.keys()

    def is_current(self, business: Business) -> bool:
        same_name = self.encoder.business_name == business.settings.name
        return same_name and self.version >= business.knowledge_version

    def follow_settings(self, business: Business) -> None:
        if business.settings != self.clashes.settings:
            self.clashes = worker_finder(self._app, business)

    def ids_of(self, keys: Sequence[str]) -> list[int]:
        return [self._ids[key] for key in keys if key in self._ids]

    def index_vectors(self, keys: Sequence[str]) -> dict[str, Vectors]:
        wanted = select(StoredPassage.fingerprint, StoredPassage.vectors)
        with self._app.read() as session:
            rows = session.execute(wanted.where(StoredPassage.id.in_(self.ids_of(keys))))
            return {key: index_vector(unpack(vectors)) for key, vectors in rows}

    def shortlisted(self, ids: Collection[int]) -> list[Candidate]:
        """As `candidates`, but a small business's are kept in memory until its documents change."""
        if len(self._ids) > SMALL_PASSAGES:
            return self.candidates(ids)
        self._with_vectors = held = self._with_vectors or self._by_id(self._ids.values())
        return [candidate for passage_id, candidate in held.items() if passage_id in ids]

    def drop_vectors(self) -> None:
        self._with_vectors = {}

    def candidates(self, ids: Collection[int]) -> list[Candidate]:
        """These passages with their vectors, read afresh, so that one just deleted is not quoted."""
        return list(self._by_id(ids).values())

    def _by_id(self, ids: Collection[int]) -> dict[int, Candidate]:
        wanted = select(*_PASSAGE, *_DETAILS, StoredPassage.vectors).join(Document).order_by(StoredPassage.id)
        with self._app.read() as session:
            rows = session.execute(wanted.where(StoredPassage.id.in_(ids))).all()
        return {
            passage_id: Candidate(
                Passage(self._renamed.get(passage_id, name), file, text, tuple(questions), heading, page),
                unpack(vectors),
            )
            for passage_id, file, name, text, questions, heading, page, vectors in rows
        }

    def passage(self, name: str) -> Passage | None:
        ids = [passage_id for passage_id, renamed in self._renamed.items() if renamed == name]
        if not ids:
            named = select(StoredPassage.id).filter_by(business_id=self._business_id, name=name)
            with self._app.read() as session:
                ids = [found for found in session.scalars(named) if found not in self._renamed]
        return self._corrected(ids)

    def taught(self, question: str) -> Passage | None:
        """The answer to exactly this question, unless it has several."""
        answers = self._taught.get(bare(question), {})
        return self._corrected(answers.values()) if len(answers) == 1 else None

    def all_if_small(self) -> list[Passage]:
        clashes = self.clashes
        if not self._whole or self._whole[0] is not clashes:
            ids = self._ids.values() if len(self._ids) <= SMALL_PASSAGES else ()
            passages = [candidate.passage for candidate in self.candidates(ids)]
            is_small = sum(len(one.title) + len(one.text) for one in passages) <= SMALL_CHARACTERS
            self._whole = clashes, [*filter(None, map(clashes.correct, passages if is_small else ()))]
        return self._whole[1]

    def _corrected(self, ids: Collection[int]) -> Passage | None:
        return next((self.clashes.correct(candidate.passage) for candidate in self.candidates(ids)), None)

    def _read_passages(self) -> Iterator[tuple[int, list[str]]]:
        wanted = (
            select(*_PASSAGE, StoredPassage.questions, StoredPassage.heading, StoredPassage.fingerprint)
            .join(Document)
            .where(Document.business_id == self._business_id, Document.recipe.in_(self.encoder.searchable))
            .order_by(Document.name, StoredPassage.id)
        )
        names = set()
        with self._app.read() as session:
            rows = session.execute(wanted, execution_options={"yield_per": 1000})
            for passage_id, file, name, text, questions, heading, key in rows:
                if name in names:  # two files use one id: the first keeps it
                    self._renamed[passage_id] = f"{file}#{name}"
                names.add(name)
                for wording in filter(None, map(bare, questions)):
                    self._taught.setdefault(wording, {}).setdefault(digest_of(text.encode()), passage_id)
                if key not in self._ids:  # a second copy of the same words adds nothing
                    self._ids[key] = passage_id
                    yield passage_id, terms(" ".join([heading, *questions, text]))
