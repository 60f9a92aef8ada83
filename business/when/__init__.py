"""Dates and times as people type them, in English, Portuguese and Spanish."""

from business.when.reading import When, read_when

__all__ = ["When", "read_when"]
