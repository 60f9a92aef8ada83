"""Looking into a business's knowledge, and rebuilding its index."""

from contextlib import closing
from textwrap import shorten
from typing import Annotated

import typer

from bot.cli.common import OptionalSlug, Slug, businesses_in, progress_bar, start, start_for, tell

commands = typer.Typer()

_VERDICTS = {
    "answer": "The assistant would answer from the first passage.",
    "choose": "The assistant would offer the passages marked * as choices.",
    "none": "No passage answers this, so the assistant would say that it does not know.",
}


@commands.command()
def search(
    slug: Slug, query: Annotated[list[str], typer.Argument(metavar="QUERY", help="A question.")]
) -> None:
    """Show the best passages for a question, with file and score."""
    from bot.documents import DocumentSearch

    app, business = start_for(slug)
    with closing(DocumentSearch(app)) as documents:
        found = documents.search(business, " ".join(query))
    for hit in found.hits:
        passage = hit.passage
        mark = "*" if found.verdict == "choose" and hit in found.choices else " "
        place = [passage.file, passage.page and f"page {passage.page}", passage.heading]
        typer.echo(f"{hit.score:.2f}{mark} {passage.name}  ({', '.join(part for part in place if part)})")
        for text in (*passage.questions[:1], passage.text):
            typer.echo(f"      {shorten(text, 400, placeholder=' …')}")
    tell(_VERDICTS[found.verdict] if found.hits else f"Nothing found. Has {slug} any documents?")


@commands.command()
def reindex(slug: OptionalSlug = "") -> None:
    """Read the stored documents again and rebuild the search index."""
    from bot.documents import DocumentSearch
    from bot.documents.reindex import read_again

    app = start()
    businesses = businesses_in(app, slug)
    failures: list[str] = []
    with closing(DocumentSearch(app)) as documents:
        documents.forget_index()
        for business in businesses:
            with progress_bar() as progress:
                failures += read_again(app, business.id, progress).failures.values()
            count = documents.rebuild(business)
            typer.echo(f"{business.slug}: {count} {'passage' if count == 1 else 'passages'} indexed.")
    for failure in failures:
        tell(failure)
    if failures:
        raise typer.Exit(1)
