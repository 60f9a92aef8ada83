"""Mistakes that a person can mend."""


class UserError(Exception):
    """The message names the cause and the fix, and is shown as it stands."""
