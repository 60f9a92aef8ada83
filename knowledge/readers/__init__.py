"""An owner's files as passages, or as tables. A format's library is imported when it is first needed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import PurePosixPath

from knowledge.blocks import Table
from knowledge.passages import Passage
from knowledge.readers.limits import MAX_FILE_BYTES, Refusal, UnreadableFile, check_size
from knowledge.rows import AmbiguousTable, table_passages
from knowledge.splitting import named, split

__all__ = [
    "MAX_FILE_BYTES",
    "SUFFIXES",
    "TABLE_SUFFIXES",
    "UnreadableFile",
    "is_litter",
    "read_file",
    "read_tables",
]

_DOCUMENT_READERS = {
    ".md": "markdown",
    ".markdown": "markdown",
    ".txt": "plain",
    ".pdf": "pdf",
    ".docx": "word",
    ".html": "webpage",
    ".htm": "webpage",
}
_TABLE_READERS = {".csv": "delimited", ".tsv": "delimited", ".xlsx": "workbook", ".xlsm": "workbook"}
TABLE_SUFFIXES = tuple(_TABLE_READERS)
SUFFIXES = (*_DOCUMENT_READERS, *TABLE_SUFFIXES)

_ADVICE = {
    (".doc", ".rtf", ".odt", ".pages"): "Open it, and use Save As or Export to make a Word document (.docx).",
    (".xls", ".xlsb", ".ods", ".numbers"): "Open it, and use Save As or Export to make a workbook (.xlsx).",
    (".ppt", ".pptx", ".odp", ".key"): "Open it and export it as a PDF.",
    (".gdoc", ".gsheet"): "It is only a link: open it, and download it as .docx or .xlsx.",
    (".png", ".jpg", ".jpeg", ".heic", ".webp", ".gif", ".tiff"): "Type the picture's text into a document.",
    (".zip", ".rar", ".7z"): "Unpack it, and add the files inside.",
}


def is_litter(name: str) -> bool:
    """Whether a path is hidden, or something that a system or an editor left behind."""
    parts = PurePosixPath(name.replace("\\", "/").lower()).parts
    if any(part.startswith((".", "~$")) or part == "__macosx" for part in parts if part != ".."):
        return True
    last = parts[-1] if parts else ""
    return last in ("thumbs.db", "desktop.ini", "icon\r") or last.endswith(("~", ".tmp", ".swp", ".bak"))


def read_file(name: str, data: bytes, warn: Callable[[str], None] = lambda _: None) -> list[Passage]:
    """The passages of one file, of which there is at least one. `name` is its path under `knowledge/`.

    `warn` is told of a part that could not be read.
    """
    with naming(name):
        suffix = _suffix(name, SUFFIXES)
        check_size(data)
        if suffix in _TABLE_READERS:
            tables = _tables(suffix, data)
            passages = named(
                name,
                [
                    passage
                    for table in tables
                    # Among several tables, a row needs its title to be understood.
                    for passage in table_passages(table, [table.title], table.title if tables[1:] else "")
                ],
            )
        else:
            read = import_module(f"{__name__}.{_DOCUMENT_READERS[suffix]}").read
            passages = split(name, read(data, warn) if suffix == ".pdf" else read(data))
        if not passages:
            raise Refusal(
                "it is empty, or holds only headings or pictures. Add some text, or remove the file."
            )
        return passages


def read_tables(name: str, data: bytes) -> list[Table]:
    """The tables of a CSV, TSV or XLSX file, of which there is at least one."""
    with naming(name):
        suffix = _suffix(name, TABLE_SUFFIXES)
        check_size(data)
        if not (tables := _tables(suffix, data)):
            raise Refusal("it is empty. Add some rows, or choose another file.")
        return tables


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Turn whatever stops a reader into an `UnreadableFile`."""
    try:
        yield
    except (Refusal, AmbiguousTable) as refusal:
        raise UnreadableFile(f"{name}: {refusal}") from None
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # parsers fail on damaged files in more ways than they document
        raise UnreadableFile(
            f"{name}: it is damaged, or not the kind of file that its name says. Open it and save it again."
        ) from error


def _suffix(name: str, known: tuple[str, ...]) -> str:
    suffix = PurePosixPath(name).suffix.lower()
    if suffix not in known:
        advice = next((advice for kinds, advice in _ADVICE.items() if suffix in kinds), "")
        if not advice or (known == TABLE_SUFFIXES and ".xlsx" not in advice):
            advice = f"Save it as one of {', '.join(known)}."
        kind = f"{suffix} files" if suffix else "files with no ending"
        raise Refusal(f"{kind} cannot be read. {advice}")
    return suffix


def _tables(suffix: str, data: bytes) -> list[Table]:
    reader = "workbook" if data.startswith(b"PK\x03\x04") else _TABLE_READERS[suffix]
    tables: list[Table] = import_module(f"{__name__}.{reader}").read(data)
    return tables
