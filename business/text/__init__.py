"""Text handling that every other package shares. It imports nothing else of ours."""

from business.text.folding import fold, slugify, words
from business.text.splitting import sentence_spans, sentences

__all__ = ["fold", "sentence_spans", "sentences", "slugify", "words"]
