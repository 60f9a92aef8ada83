"""Fields that several people may edit at once, so that a stale page never overwrites a newer value.

`ui.shared_field` draws one, and sends back the value that the page showed beside the one that was typed.
"""

from dataclasses import dataclass

from flask import request
from flask_babel import gettext as _

from business.errors import UserError


@dataclass(frozen=True)
class Edit:
    value: str
    """What was typed, or the stored value if the field was left alone."""
    conflicts: bool
    """Someone else has saved another value since the page was drawn."""


def edit_of(name: str, stored: str) -> Edit:
    current = _tidy(stored)
    typed, seen = (_tidy(request.form.get(field, stored)) for field in (name, f"seen:{name}"))
    if typed == seen or name not in request.form:
        return Edit(stored, conflicts=False)
    return Edit(typed, conflicts=current not in (seen, typed))


def edited(name: str, stored: str) -> str:
    """The value to store. Lock the row first, and after a `UserError` show the form again."""
    edit = edit_of(name, stored)
    if edit.conflicts:
        raise UserError(
            _("Not saved: someone else has changed this meanwhile. Compare the two, then save again.")
        )
    return edit.value


def _tidy(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()
