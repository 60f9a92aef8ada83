"""Loading a business folder: business.toml, and the documents in knowledge/."""

from pathlib import Path

from bot.desk import Desk
from bot.library.folders import load_folder, overwritten_edits
from bot.library.storing import LoadReport, Progress
from bot.library.websites import refresh_websites
from business.businesses import Business, find_business, lock_business, save_settings
from business.errors import Mistake
from business.settings import Settings
from business.settings_file import read_settings

SETTINGS_FILE = "business.toml"


def read_folder_settings(folder: Path) -> Settings:
    path = folder / SETTINGS_FILE
    if folder.name == SETTINGS_FILE and folder.is_file():
        raise Mistake(f"Name the folder, not the file in it: {folder.parent}")
    if not path.is_file():
        problem = f"has no {SETTINGS_FILE}" if folder.is_dir() else "is not a folder"
        raise Mistake(f"{folder} {problem}. Start one with `frontdesk init DIR`.")
    try:
        return read_settings(path.read_bytes())
    except OSError as error:
        raise Mistake(f"{path} cannot be read: {error.strerror}.") from None


def load_business(
    desk: Desk, folder: Path, *, force: bool = False, progress: Progress | None = None
) -> tuple[Business, LoadReport]:
    """Changes nothing if the settings are wrong, or if edits made in the dashboard would be lost."""
    settings = read_folder_settings(folder)
    with desk.change() as change:
        if not force and (stored := find_business(change.session, settings.slug)):
            lock_business(change.session, stored.id)  # no edit slips in after this
            edits = [
                *_edited_settings(stored, settings),
                *overwritten_edits(change.session, stored.id, folder),
            ]
            if edits:
                raise Mistake(
                    f"These were changed in the dashboard, and loading would undo that: {', '.join(edits)}. "
                    f"Nothing was loaded. Get the current folder with `frontdesk dump {settings.slug} DIR`, "
                    "or add --force to overwrite them."
                )
        business = save_settings(change.session, settings, change.now)
        business.loaded_json = business.settings_json
    report = load_folder(desk, business.id, folder, force=force, progress=progress)
    report.failures |= refresh_websites(desk, business.id).failures
    return business, report


def _edited_settings(business: Business, new: Settings) -> list[str]:
    stored = business.settings
    loaded = Settings.model_validate_json(business.loaded_json) if business.loaded_json else stored
    return [
        f"{key} in {SETTINGS_FILE}"
        for key in Settings.model_fields
        if getattr(stored, key) not in (getattr(loaded, key), getattr(new, key))
    ]
