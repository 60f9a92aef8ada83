"""Every way that documents come and go: from a folder, from the dashboard and from a website."""

from bot.library.folders import LoadReport, load_folder, overwritten_edits, reindex
from bot.library.storing import Progress
from bot.library.uploads import index_documents, put_document, remove_document
from bot.library.websites import refresh_websites, watch_websites, websites_due

__all__ = [
    "LoadReport",
    "Progress",
    "index_documents",
    "load_folder",
    "overwritten_edits",
    "put_document",
    "refresh_websites",
    "reindex",
    "remove_document",
    "watch_websites",
    "websites_due",
]
