"""Reading a file as passages or as tables. A format's library is imported when it is first needed."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from itertools import chain
from pathlib import PurePosixPath
from types import ModuleType

from business.text.decoding import NotText
from knowledge.blocks import Block, Grid, Table
from knowledge.passages import Passage
from knowledge.readers import plain
from knowledge.readers.limits import MAX_FILE_BYTES as MAX_FILE_BYTES
from knowledge.readers.limits import Refusal, check_size
from knowledge.readers.limits import UnreadableFile as UnreadableFile
from knowledge.readers.sheet_cleaning import cleaned
from knowledge.rows import AmbiguousTable, table_passages
from knowledge.sharing import Sharing, TableSummary, shared_blocks
from knowledge.splitting import named, split

_DOCUMENT_READERS = {
    ".md": "markdown",
    ".markdown": "markdown",
    ".txt": "plain",
    ".docx": "word",
    ".html": "webpage",
    ".htm": "webpage",
}
_TABLE_READERS = {".csv": "delimited", ".tsv": "delimited", ".xlsx": "workbook", ".xlsm": "workbook"}
TABLE_SUFFIXES = tuple(_TABLE_READERS)
PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif")
SUFFIXES = (*_DOCUMENT_READERS, ".pdf", *TABLE_SUFFIXES, *PICTURE_SUFFIXES)

_ADVICE = {
    (".doc", ".rtf", ".odt", ".pages"): "Open it, and use Save As or Export to make a Word document (.docx).",
    (".xls", ".xlsb", ".ods", ".numbers"): "Open it, and use Save As or Export to make a workbook (.xlsx).",
    (".ppt", ".pptx", ".odp", ".key"): "Open it and export it as a PDF.",
    (".gdoc", ".gsheet"): "It is only a link: open it, and download it as .docx or .xlsx.",
    (".heic", ".heif", ".avif"): "Open it and export it as a JPEG, or take a screenshot of it.",
    (".zip", ".rar", ".7z"): "Unpack it, and add the files inside.",
}


@dataclass(frozen=True)
class Reading:
    passages: list[Passage]
    """Empty only if all of the file is scanned or withheld."""
    tables: list[TableSummary]
    scans: list[int]
    """The pages that are pictures, from 1."""


def is_litter(name: str) -> bool:
    """Whether a path is hidden, or something that a system or an editor left behind."""
    parts = PurePosixPath(name.replace("\\", "/").lower()).parts
    if any(part.startswith((".", "~$")) or part == "__macosx" for part in parts if part != ".."):
        return True
    last = parts[-1] if parts else ""
    return last in ("thumbs.db", "desktop.ini", "icon\r") or last.endswith(("~", ".tmp", ".swp", ".bak"))


def read_file(name: str, data: bytes) -> list[Passage]:
    """The passages of one file, before any choice of the owner's. `name` is its path under `knowledge/`."""
    return read_document(name, data, Sharing({}), {}).passages


def read_document(name: str, data: bytes, sharing: Sharing, transcripts: Mapping[int, str]) -> Reading:
    """Read a file, or the web page at the address `name`. `transcripts` is the text of scans, by page."""
    with naming(name):
        suffix = _web_suffix(data) if "://" in name else _suffix(name, SUFFIXES)
        check_size(data)
        blocks, scans = _blocks(suffix, data)
        for page in scans:
            at = next((at for at, block in enumerate(blocks) if (block.page or 0) > page), len(blocks))
            typed = plain.read_text(transcripts.get(page, ""))
            blocks[at:at] = [replace(block, page=page) for block in typed]
        blocks, summaries = shared_blocks(blocks, sharing)
        if suffix in _TABLE_READERS:
            tables = [block for block in blocks if isinstance(block, Table)]
            # Among several tables, a row needs its title to be understood.
            rows = (table_passages(one, [one.title], one.title if tables[1:] else "") for one in tables)
            passages = named(name, list(chain.from_iterable(rows)))
        else:
            passages = split(name, blocks)
        if "://" in name:  # an FAQ's own ids could be those of any other page
            passages = [replace(one, name=f"{name}#{number}") for number, one in enumerate(passages, 1)]
        if not passages and not scans and not summaries:
            raise Refusal(
                "it is empty, or holds only headings or pictures. Add some text, or remove the file."
            )
        return Reading(passages, summaries, scans)


def _blocks(suffix: str, data: bytes) -> tuple[list[Block], list[int]]:
    """What a file says, and which of its pages are pictures."""
    if suffix in _TABLE_READERS:
        return [cleaned(table) for table in _table_reader(suffix, data).read(data)], []
    if suffix in PICTURE_SUFFIXES:
        from knowledge.readers.pictures import count_pages

        return [], list(range(1, count_pages(data) + 1))
    if suffix == ".pdf":
        from knowledge.readers import pdf

        return pdf.read(data)
    return import_module(f"{__name__}.{_DOCUMENT_READERS[suffix]}").read(data), []


def read_tables(name: str, data: bytes) -> list[Table]:
    """The tables of a CSV, TSV or XLSX file, of which there is at least one."""
    with naming(name):
        suffix = _suffix(name, TABLE_SUFFIXES)
        check_size(data)
        tables: list[Table] = _table_reader(suffix, data).read(data)
        if not tables:
            raise Refusal("it is empty. Add some rows, or choose another file.")
        return tables


def read_grids(name: str, data: bytes) -> list[Grid]:
    """Every filled row of a CSV, TSV or XLSX file, hidden ones too. There is at least one."""
    with naming(name):
        suffix = _suffix(name, TABLE_SUFFIXES)
        check_size(data)
        if not (grids := [grid for grid in _table_reader(suffix, data).read_grids(data) if grid.rows]):
            raise Refusal("it is empty. Add some rows, or choose another file.")
        return grids


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Turn whatever stops a reader into an `UnreadableFile`."""
    try:
        yield
    except (Refusal, AmbiguousTable, NotText) as refusal:
        raise UnreadableFile(f"{name}: {refusal}") from None
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # parsers fail on damaged files in more ways than they document
        raise UnreadableFile(
            f"{name}: it is damaged, or not the kind of file that its name says. Open it and save it again."
        ) from error


def _web_suffix(data: bytes) -> str:
    """The suffix for a crawled file, by its content. The crawler writes each web page as <html>."""
    return ".pdf" if data.startswith(b"%PDF-") else ".html" if data.startswith(b"<html") else ".txt"


def _suffix(name: str, known: tuple[str, ...]) -> str:
    suffix = PurePosixPath(name).suffix.lower()
    if suffix not in known:
        advice = next((advice for kinds, advice in _ADVICE.items() if suffix in kinds), "")
        if not advice or (known == TABLE_SUFFIXES and ".xlsx" not in advice):
            advice = f"Save it as one of {', '.join(known)}."
        kind = f"{suffix} files" if suffix else "files with no ending"
        raise Refusal(f"{kind} cannot be read. {advice}")
    return suffix


def _table_reader(suffix: str, data: bytes) -> ModuleType:
    reader = "workbook" if data.startswith(b"PK\x03\x04") else _TABLE_READERS[suffix]
    return import_module(f"{__name__}.{reader}")
