"""Loading a business folder: business.toml, and the documents in knowledge/."""

import logging
from collections.abc import Callable, Iterator
from pathlib import Path

from bot.admin.setup.edit_settings import replace_settings
from bot.core.app import App, Transaction
from bot.documents.folders import load_folder, overwritten_edits
from bot.documents.store import LoadReport, Progress
from bot.documents.websites import refresh_websites
from business.businesses import Business, find_business, lock_business, save_settings
from business.calendar.conflicts import REASONS, affected_by, shows_another_time
from business.errors import UserError
from business.settings.read import read_settings
from business.settings.schema import Settings
from business.settings.syntax import FILE

log = logging.getLogger(__name__)

APPOINTMENTS_LISTED = 20


def read_folder_settings(folder: Path) -> Settings:
    path = folder / FILE
    if folder.name == FILE and folder.is_file():
        raise UserError(f"Name the folder, not the file in it: {folder.parent}")
    if not path.is_file():
        problem = f"has no {FILE}" if folder.is_dir() else "is not a folder"
        raise UserError(f"{folder} {problem}. Start one with `frontdesk init DIR`.")
    try:
        return read_settings(path.read_bytes())
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None


def load_business(
    app: App,
    folder: Path,
    *,
    force: bool = False,
    progress: Progress | None = None,
    warn: Callable[[str], None] = log.warning,
) -> tuple[Business, LoadReport]:
    """Create or update a business from its folder. `warn` is told of the appointments that this affects.

    It changes nothing if the settings are wrong, or if edits made in the dashboard would be lost.
    """
    settings = read_folder_settings(folder)
    with app.transaction() as tx:
        if stored := find_business(tx.session, settings.slug):
            lock_business(tx.session, stored.id)  # no edit slips in after this
        if stored and not force:
            edits = [*_edited_settings(stored, settings), *overwritten_edits(tx.session, stored.id, folder)]
            if edits:
                raise UserError(
                    f"These were changed in the dashboard, and loading would undo that: {', '.join(edits)}. "
                    f"Nothing was loaded. Get the current folder with `frontdesk dump {settings.slug} DIR`, "
                    "or add --force to overwrite them."
                )
        warnings = list(_effects_on_appointments(tx, stored, settings)) if stored else []
        if stored:
            replace_settings(tx, stored, settings)
        business = stored or save_settings(tx.session, settings, tx.now)
        business.loaded_json = business.settings_json
    for warning in warnings:
        warn(warning)
    report = load_folder(app, business.id, folder, force=force, progress=progress)
    report.failures |= refresh_websites(app, business.id).failures
    return business, report


def _effects_on_appointments(tx: Transaction, business: Business, new: Settings) -> Iterator[str]:
    old, affected = business.settings, affected_by(tx.session, business, new, tx.now)
    if moved := sum(shows_another_time(one.appointment.starts_at, old, new) for one in affected):
        yield (
            f"The time zone changed from {old.timezone} to {new.timezone}. Upcoming appointments affected: "
            f"{moved}. They keep the clock times that customers were told. To keep the same moments instead, "
            "load the old zone again and change it in the dashboard."
        )
    if unfit := [one for one in affected if one.reasons]:
        lines = [
            f"- {one.appointment.starts_at.astimezone(old.zone):%a %Y-%m-%d %H:%M}, "
            f"{' '.join(one.appointment.customer.label.split())}, {one.appointment.title}: "
            + " ".join(REASONS[reason] for reason in one.reasons)
            for one in unfit[:APPOINTMENTS_LISTED]
        ]
        if left_out := len(unfit) - len(lines):
            lines.append(f"- and {left_out} more")
        yield (
            f"Upcoming appointments that the new settings affect: {len(unfit)}. They stay booked and no "
            "customer was told. Move or cancel them in the dashboard's calendar.\n" + "\n".join(lines)
        )


def _edited_settings(business: Business, new: Settings) -> list[str]:
    stored = business.settings
    loaded = Settings.model_validate_json(business.loaded_json) if business.loaded_json else stored
    return [
        f"{key} in {FILE}"
        for key in Settings.model_fields
        if getattr(stored, key) not in (getattr(loaded, key), getattr(new, key))
    ]
