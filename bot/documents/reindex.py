"""Reading the stored files again, as a newer Frontdesk may read them better."""

from bot.core.app import App
from bot.documents.store import LoadReport, Progress, embed_outdated, part_of, read_stored
from business.documents import list_documents
from knowledge.readers import UnreadableFile


def read_again(app: App, business_id: int, progress: Progress | None = None) -> LoadReport:
    """Workers then catch up by themselves."""
    report = LoadReport()
    with app.read() as session:
        files = [found for found in list_documents(session, business_id) if found.digest]
    for number, seen in enumerate(files):
        try:
            if read_stored(app, seen, part_of(progress, seen.name, number, len(files))):
                report.changed.append(seen.name)
        except UnreadableFile as error:
            report.failures[seen.name] = str(error)
    embed_outdated(app, business_id, progress)
    return report
