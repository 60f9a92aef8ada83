"""Storing, editing and searching a business's documents. Importing it loads neither torch nor Chroma."""

from bot.documents.search import DocumentSearch

__all__ = ["DocumentSearch"]
