"""Joins the stored documents to the search. Importing it loads neither torch nor Chroma."""

from bot.documents.search import DocumentSearch

__all__ = ["DocumentSearch"]
