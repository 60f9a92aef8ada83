"""Reading the stored files again, as a newer Frontdesk may read them better."""

from bot.core.app import App
from bot.documents.store import LoadReport, Progress, embed_outdated, progress_of_one, read_stored
from business.documents import list_documents
from knowledge.readers import UnreadableFile


def read_again(app: App, business_id: int, progress: Progress | None = None) -> LoadReport:
    """Read and embed all of the business's stored files again. Workers then catch up by themselves."""
    report = LoadReport()
    with app.read() as session:
        files = [found for found in list_documents(session, business_id) if found.digest]
    for number, snapshot in enumerate(files):
        try:
            if read_stored(app, snapshot, progress_of_one(progress, snapshot.name, number, len(files))):
                report.changed.append(snapshot.name)
        except UnreadableFile as error:
            report.failures[snapshot.name] = str(error)
    embed_outdated(app, business_id, progress)
    return report
