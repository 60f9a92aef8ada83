"""Why a file is refused, and the bounds that keep one file from stalling a load."""

import io
import zipfile

MEGABYTE = 1024 * 1024
MAX_FILE_BYTES = 50 * MEGABYTE
MAX_UNPACKED_BYTES = 200 * MEGABYTE
MAX_UNPACKED_PDF_BYTES = 50 * MEGABYTE
MAX_TEXT_CHARACTERS = 20_000_000
MAX_PAGES = 500
MAX_SCANS = 50
MAX_PIXELS = 64_000_000
MAX_NESTING = 100
MAX_ROWS = 100_000
MAX_COLUMNS = 200
MAX_CELLS = 2_000_000

OLD_OFFICE = b"\xd0\xcf\x11\xe0"


class UnreadableFile(Exception):
    """The message names the file, the cause and the fix, and is shown as it stands."""


class Refusal(Exception):
    """The cause and the fix, from a reader that does not know the file's name."""


def check_size(data: bytes) -> None:
    if len(data) > MAX_FILE_BYTES:
        raise Refusal(
            f"it is over the limit of {MAX_FILE_BYTES // MEGABYTE} MB for one file. "
            "Split it, or save it without its pictures."
        )
    if not data or data.isspace():
        raise Refusal("it is empty. Add some text, or remove the file.")


def check_length(characters: int) -> None:
    if characters > MAX_TEXT_CHARACTERS:
        raise Refusal(f"its text is over the limit of {MAX_TEXT_CHARACTERS:,} characters. Split it.")


def check_scans(pages: int) -> None:
    if pages > MAX_SCANS:
        raise Refusal(f"it is over the limit of {MAX_SCANS} scanned pages. Split it.")


def check_grid(rows: int, columns: int) -> None:
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise Refusal(
                f"it is over the limit of {limit:,} {what}. Split it, or delete what is not needed."
            )


def check_archive(data: bytes, program: str, suffix: str) -> None:
    """Refuse a Word or Excel file that is locked, in the old format, or unpacks to too much."""
    if data.startswith(OLD_OFFICE):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise Refusal(f"it is locked with a password. Open it in {program} and save a copy without one.")
        raise Refusal(
            f"it is in the old {program} format, whatever its name. Open it and save it as {suffix}."
        )
    # zipfile never unpacks more than a member declares, so the declared sizes are a true bound.
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise Refusal(f"it unpacks to over the limit of {MAX_UNPACKED_BYTES // MEGABYTE} MB. Split it.")
