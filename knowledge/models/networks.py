"""Runs sentence-transformers models in little memory. Importing this takes seconds."""

from collections.abc import Sequence
from logging import ERROR, getLogger
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import torch
from sentence_transformers import CrossEncoder, SentenceTransformer
from tokenizers import Tokenizer
from tokenizers.models import WordLevel
from transformers.utils import logging

from knowledge.models import weights
from knowledge.models.batching import Batcher, Rows
from knowledge.models.fused import FusedEncoder
from knowledge.models.weights import END, PADDING, START, ModelUnavailable, PieceTable, Vectors, piece_ids

MAX_TOKENS = 256
BATCH_TOKENS = 1024
FEW_ROWS = 3
"""A turn asks for no more. Documents come in larger lots, and must not hold up the turns' thread."""
LENGTH_STEP = 4
"""Torch keeps a compiled kernel for every shape that it meets, so lengths are rounded up."""


class _FileEmbedding(torch.nn.Module):
    def __init__(self, table: PieceTable, dtype: torch.dtype) -> None:
        super().__init__()
        self._table, self._dtype = table, dtype

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        rows = torch.from_numpy(self._table.rows(ids.flatten().tolist()))
        return rows.to(self._dtype).view(*ids.shape, -1)


class Network:
    """One of the default models. Safe to share between threads."""

    def __init__(self, name: str) -> None:
        _configure()
        folder = weights.folder_of(name)
        self._tokenizer = None
        if name not in weights.SHARING_VOCABULARY:
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            self._tokenizer.no_padding()
            self._tokenizer.enable_truncation(MAX_TOKENS)
        kind = CrossEncoder if name == weights.RERANKER else SentenceTransformer
        no_tokenizer = {"tokenizer_file": "", "vocab_file": "", "tokenizer_object": Tokenizer(WordLevel())}
        model: Any = kind(str(folder), device="cpu", local_files_only=True, processor_kwargs=no_tokenizer)
        # Twice as fast and half the size where the processor has it, and far slower where it does not.
        native = torch.cpu.get_capabilities().get("avx512_bf16")
        dtype = torch.bfloat16 if native else torch.float32
        model.transformers_model.set_input_embeddings(_FileEmbedding(weights.piece_table(name), dtype))
        body = model.transformers_model.base_model
        body.encoder = FusedEncoder(body)
        for tensor in (*model.parameters(), *model.buffers()):  # copies, so that the mapped file is let go
            tensor.data = tensor.data.to(dtype if tensor.is_floating_point() else tensor.dtype, copy=True)
        for matrix in body.encoder.parameters():
            if matrix.dim() == 2 and not native:  # stored by columns, a short text runs a fifth faster
                matrix.data = matrix.data.T.contiguous().T
        self._model = model.eval()
        self._limit = min(MAX_TOKENS, model.max_seq_length)
        self._output = "scores" if name == weights.RERANKER else "sentence_embedding"
        self._batcher = Batcher(self._forward)

    def embed(self, texts: Sequence[str]) -> Vectors:
        if self._tokenizer:
            return self._run([self._tokenizer.encode(text).ids for text in texts])
        rows = [[START, *piece_ids(text)[: self._limit - 2], END] for text in texts]
        return self._run(rows)

    def score(self, question: str, texts: Sequence[str], max_tokens: int) -> Vectors:
        opening = [START, *piece_ids(question)[: max_tokens // 2], END, END]
        rows = [[*opening, *piece_ids(text)[: max_tokens - len(opening) - 1], END] for text in texts]
        return self._run(rows).ravel()

    def _run(self, rows: Rows) -> Vectors:
        return self._batcher.run(rows) if len(rows) <= FEW_ROWS else self._forward(rows)

    def _forward(self, rows: Rows) -> Vectors:
        waiting = sorted(range(len(rows)), key=lambda at: -len(rows[at]))
        results: dict[int, Vectors] = {}
        while waiting:
            length = -(-len(rows[waiting[0]]) // LENGTH_STEP) * LENGTH_STEP
            count = BATCH_TOKENS // length
            batch, waiting = waiting[:count], waiting[count:]
            ids = torch.tensor([rows[at] + [PADDING] * (length - len(rows[at])) for at in batch])
            mask = torch.arange(length) < torch.tensor([[len(rows[at])] for at in batch])
            with torch.inference_mode():
                found = self._model({"input_ids": ids, "attention_mask": mask.long()})[self._output]
            results.update(zip(batch, found.float().numpy(), strict=True))
        return np.array([results[at] for at in range(len(rows))])


class OtherNetwork:
    """Any sentence-transformers model that an operator names, run as its makers ship it."""

    def __init__(self, name: str) -> None:
        _configure()
        self._lock = Lock()  # its tokenizer changes its own settings at each call
        for offline in (True, False):
            try:
                self._model = SentenceTransformer(name, device="cpu", local_files_only=offline)
                return
            except Exception as error:  # the hub's client raises many kinds
                if not offline or Path(name).is_absolute():
                    raise ModelUnavailable(
                        f'The model "{name}" could not be loaded. Set FRONTDESK_EMBEDDING_MODEL to the name '
                        "or folder of a sentence-transformers model, or unset it."
                    ) from error

    def embed(self, texts: Sequence[str]) -> Vectors:
        with self._lock:
            return np.asarray(self._model.encode(list(texts), show_progress_bar=False), dtype=np.float32)


def _configure() -> None:
    torch.set_num_threads(1)  # the default fights other processes for cores
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    getLogger("sentence_transformers").setLevel(ERROR)
