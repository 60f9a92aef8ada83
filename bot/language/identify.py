"""Moved to business.text.identify."""

from business.text.identify import language_of, without_names

__all__ = ["language_of", "without_names"]
