"""Chroma, as an index of vectors that can always be rebuilt from the stored ones."""

import shutil
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from itertools import count
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import httpx
import numpy as np
from filelock import FileLock, Timeout

from knowledge.models.embedding import Vectors

if TYPE_CHECKING:
    import chromadb
    from chromadb.api import ClientAPI

BATCH = 500
SHARED_UP_TO = 1000
SERVER_SECONDS = 5
Fetch = Callable[[Sequence[str]], dict[str, Vectors]]


@dataclass(frozen=True)
class IndexSection:
    """One business's part of the index."""

    owner: str
    model: str
    size: int

    @property
    def shared(self) -> bool:
        """A collection costs 3 MB and four open files, while a filter costs time for each row it lets by."""
        return self.size <= SHARED_UP_TO

    @property
    def collection(self) -> str:
        model = sha256(self.model.encode()).hexdigest()[:8]
        return f"frontdesk-{model}-{'shared' if self.shared else self.owner}"

    @property
    def where(self) -> dict[str, Any] | None:
        return {"owner": self.owner} if self.shared else None


class Index:
    """A key stands for its vector's content, so it is added or deleted but never updated."""

    def __init__(self, folder: Path, url: str = "") -> None:
        self._root = folder
        self._url = url
        self._client: ClientAPI | None = None
        self._lock: FileLock | None = None
        self._connecting = Lock()
        self._collections: dict[str, chromadb.Collection] = {}

    def sync(
        self, section: IndexSection, keys: Collection[str], fetch: Fetch, *, afresh: bool = False
    ) -> None:
        """Make the section hold exactly these keys."""
        collection = self._collection(section)
        prefix = f"{section.owner}:"
        held: set[str] = set()
        read = partial(collection.get, where=section.where, include=[], limit=20 * BATCH)
        while page := read(offset=len(held))["ids"]:
            held.update(key.removeprefix(prefix) for key in page)
        gone, missing = sorted(held.difference(keys)), sorted(keys if afresh else set(keys) - held)
        for start in range(0, len(gone), BATCH):
            collection.delete([prefix + key for key in gone[start : start + BATCH]])
        for start in range(0, len(missing), BATCH):
            if vectors := fetch(missing[start : start + BATCH]):
                owners: Any = [section.where] * len(vectors) if section.shared else None
                collection.upsert([prefix + key for key in vectors], np.array([*vectors.values()]), owners)

    def nearest(self, section: IndexSection, vector: Vectors, limit: int) -> list[str]:
        found = self._collection(section).query(
            vector, n_results=min(limit, section.size), where=section.where, include=[]
        )
        return [key.partition(":")[2] for key in found["ids"][0]]

    def discard(self) -> None:
        """Start again after a fault: with an empty folder, or a new connection to the server."""
        with self._connecting:
            self._disconnect()
            if not self._url:
                # If the lock's file went with the folder, another process may hold this number by now.
                self._release_folder()
                shutil.rmtree(self._claim_folder(), ignore_errors=True)

    def close(self) -> None:
        with self._connecting:
            self._disconnect()
            self._release_folder()

    def _release_folder(self) -> None:
        if self._lock:
            self._lock.release()
            self._lock = None

    def _disconnect(self) -> None:
        client, self._client = self._client, None
        self._collections = {}
        if client:
            client.close()  # type: ignore[attr-defined]

    def _collection(self, section: IndexSection) -> "chromadb.Collection":
        with self._connecting:
            if section.collection not in self._collections:
                self._collections[section.collection] = self._connect().get_or_create_collection(
                    section.collection, embedding_function=None, configuration={"hnsw": {"space": "cosine"}}
                )
            return self._collections[section.collection]

    def _connect(self) -> "ClientAPI":
        if not self._client:
            self._client = _reach_server(self._url) if self._url else _open_folder(self._claim_folder())
        return self._client

    def _claim_folder(self) -> Path:
        """Two processes on one Chroma folder corrupt it, so each takes the first that is free."""
        self._root.mkdir(parents=True, exist_ok=True)
        numbers = count(1)
        while not self._lock:
            lock = FileLock(self._root / f"{next(numbers)}.lock", thread_local=False)
            with suppress(Timeout):
                lock.acquire(blocking=False)
                self._lock = lock
        return Path(self._lock.lock_file).with_suffix("")


def _open_folder(folder: Path) -> "ClientAPI":
    import chromadb
    from chromadb.api.shared_system_client import SharedSystemClient

    # Chroma remembers a folder that once failed to open, and would fail on it for ever.
    SharedSystemClient._identifier_to_system.pop(str(folder), None)
    SharedSystemClient._identifier_to_refcount.pop(str(folder), None)
    return chromadb.PersistentClient(folder, chromadb.config.Settings(anonymized_telemetry=False))


def _reach_server(url: str) -> "ClientAPI":
    """Chroma's client has no time limit of its own, so a server that hangs would hang every turn."""
    import chromadb

    url = url.rstrip("/") if "://" in url else f"http://{url}"
    httpx.get(f"{url}/api/v2/heartbeat", timeout=SERVER_SECONDS).raise_for_status()
    address = urlsplit(url)
    secure = address.scheme == "https"
    settings = chromadb.config.Settings(anonymized_telemetry=False)
    client = chromadb.HttpClient(url, address.port or (443 if secure else 80), secure, settings=settings)
    client._server._session.timeout = SERVER_SECONDS  # type: ignore[attr-defined]
    return client
