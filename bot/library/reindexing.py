"""Reading the stored files again, as a newer Frontdesk may read them better."""

from bot.desk import Desk
from bot.library.storing import (
    LoadReport,
    Progress,
    embed_file,
    embed_outdated,
    locked_document,
    part_of,
    replace_passages,
)
from business.documents import digest_of, find_document, list_documents
from knowledge.readers import UnreadableFile


def read_again(desk: Desk, business_id: int, progress: Progress | None = None) -> LoadReport:
    """Workers then catch up by themselves."""
    report = LoadReport()
    with desk.read() as session:
        files = [
            found for found in list_documents(session, business_id) if found.digest and not found.website
        ]
    for number, seen in enumerate(files):
        with desk.read() as session:
            document = find_document(session, business_id, seen.name)
            data = document.data if document else None
        if data is None:
            continue
        advance = part_of(progress, seen.name, number, len(files))
        try:
            embedded = embed_file(desk, business_id, seen.name, data, advance)
        except UnreadableFile as error:
            report.failures[seen.name] = str(error)
            continue
        with desk.change() as change:
            document = locked_document(change, business_id, seen.name)
            if document and document.digest == digest_of(data):
                replace_passages(change, document, embedded)
                if document.status == "ready":
                    document.error = embedded.warning
                report.changed.append(seen.name)
    embed_outdated(desk, business_id, progress)
    return report
