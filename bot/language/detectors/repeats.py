"""Is the customer saying the same thing again?"""

from collections.abc import Sequence

from business.text import words


def is_repeat(text: str, earlier: Sequence[str]) -> int:
    """How many of the earlier messages say what this one says."""
    return sum(words(text) == words(other) for other in earlier)
