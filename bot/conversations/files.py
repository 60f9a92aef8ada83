"""Photos, files and voice notes. They live in the database, where every machine can reach them."""

import mimetypes
import re

from sqlalchemy import LargeBinary, select
from sqlalchemy.orm import Mapped, mapped_column

from bot.core.app import App
from business.db import Owned, belongs_to

MAX_FILE_BYTES = 25 * 1024 * 1024
UNKNOWN_TYPE = "application/octet-stream"
TOO_LARGE = "The file is too large to keep."


class Attachment(Owned):
    __tablename__ = "attachments"

    message_id: Mapped[int] = belongs_to("messages", index=True)
    name: Mapped[str]
    content_type: Mapped[str]
    """As the sender declared it. Never trust it to say that a file is safe to show."""
    size: Mapped[int] = mapped_column(default=0)
    """0 while there is no `data`."""
    data: Mapped[bytes | None] = mapped_column(LargeBinary, deferred=True)
    source: Mapped[str | None]
    """Where the channel keeps the file, until it has been fetched."""
    problem: Mapped[str | None]
    """Why there is no `data`, in words for staff."""
    transcript: Mapped[str | None]


def new_attachment(business_id: int, name: str, content_type: str, data: bytes | None) -> Attachment:
    """An attachment whose name and type are safe to put in a header."""
    content_type = content_type.partition(";")[0].strip().lower()
    name = "".join(letter for letter in re.split(r"[/\\]", name)[-1] if letter.isprintable()).strip()[-150:]
    if content_type == UNKNOWN_TYPE or not re.fullmatch(r"[a-z]{1,20}/[a-z0-9.+-]{1,100}", content_type):
        content_type = mimetypes.guess_type(name)[0] or UNKNOWN_TYPE
    if not name.strip("."):
        family = content_type.partition("/")[0]
        stem = {"image": "photo", "audio": "audio", "video": "video"}.get(family, "file")
        extension = ".ogg" if content_type == "audio/ogg" else mimetypes.guess_extension(content_type)
        name = stem + (extension or "")
    return Attachment(
        business_id=business_id, name=name, content_type=content_type, data=data, size=len(data or b"")
    )


def read_file(app: App, attachment_id: int) -> bytes:
    with app.read() as session:
        return session.scalar(select(Attachment.data).filter_by(id=attachment_id)) or b""
