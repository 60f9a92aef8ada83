"""Commands that start a business folder and load one, and that list and delete businesses."""

import re
import shlex
from typing import Annotated

import typer

from bot.admin.setup.starter import FOLDER, GENERAL, PLACEHOLDER, TRADES, starter_files
from bot.cli.common import Folder, Slug, progress_bar, start, start_for, tell
from business.errors import UserError
from business.settings.examples import is_example
from business.text import slugify
from business.text.languages import LANGUAGES, SOURCE_LANGUAGE

commands = typer.Typer()
business_commands = typer.Typer(help="List or delete the businesses of this install.", no_args_is_help=True)


@commands.command()
def init(
    folder: Folder,
    trade: Annotated[str, typer.Option(help=f"Whose examples to start from: {', '.join(TRADES)}.")] = GENERAL,
    language: Annotated[
        str, typer.Option(help=f"That of the examples, and customers' default: {', '.join(LANGUAGES)}.")
    ] = SOURCE_LANGUAGE,
) -> None:
    """Write a commented starter business folder."""
    slug = re.sub(r"[^a-z0-9-]", "", slugify(folder.resolve().name))[:63].strip("-") or "my-business"
    files = starter_files(trade, slug, language)
    if taken := [name for name in files if (folder / name).exists()]:
        raise UserError(f"{folder / taken[0]} is there already, and was left alone. Choose another folder.")
    try:
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
    except OSError as error:
        raise UserError(f"Cannot write to {folder}: {error.strerror or error}.") from None
    if trade == GENERAL:
        others = ", ".join(one for one in TRADES if one != GENERAL)
        tell(f"This is the general starter. For a trade's examples, use --trade with one of: {others}.")
    tell(
        f"Edit business.toml and the files in knowledge/, then run: frontdesk load {shlex.quote(str(folder))}"
    )


@commands.command()
def load(
    folder: Folder,
    force: Annotated[bool, typer.Option("--force", help="Overwrite edits made in the dashboard.")] = False,
) -> None:
    """Check a business folder and store it. Safe to repeat, and to run beside a live server."""
    from bot.admin.setup.business_folder import load_business, read_folder_settings
    from bot.documents.reviews import withheld_columns
    from bot.documents.warnings import warnings_about

    read_folder_settings(folder)  # an error in it must not leave even an empty database behind
    app = start(migrating=True)
    with progress_bar() as progress:
        business, report = load_business(app, folder, force=force, progress=progress, warn=tell)
    counts = {kind: len(getattr(report, kind)) for kind in ("added", "changed", "unchanged", "removed")}
    counts["failed"] = len(report.failures)
    summary = ", ".join(f"{count} {kind}" for kind, count in counts.items() if count) or "none"
    typer.echo(f"Loaded {business.settings.name} ({business.slug}). Documents: {summary}.")
    with app.read() as session:
        for message in (*report.failures.values(), *warnings_about(session, business)):
            tell(message)
        for name, columns in withheld_columns(session, business.id).items():
            tell(f"{name}: customers do not get {', '.join(columns)}. You can change that in the dashboard.")
    for name in sorted(path.name for path in (FOLDER / "knowledge").iterdir()):
        if (copy := folder / "knowledge" / name).is_file() and PLACEHOLDER.encode() in copy.read_bytes():
            tell(f'{name} still says "{PLACEHOLDER}", so that part answers nobody yet. Rewrite or delete it.')
    if examples := [one.name for one in business.settings.offered if is_example(one.description)]:
        tell(f"These are still examples, and customers would be offered them: {', '.join(examples)}.")
    # With the time zone and currency, as the starter's are easily left.
    settings, booking = business.settings, "off until there are both [hours] and [[services]]"
    if settings.takes_bookings:
        booking = f"on, in {settings.timezone} time and {settings.currency}"
    tell(f"Booking is {booking}. Try it with: frontdesk chat {business.slug}")
    raise typer.Exit(1 if report.failures else 0)


@business_commands.command("list")
def list_businesses() -> None:
    """List slug, state, waiting chats, 30 days' messages in, out and model cost, and name, with tabs."""
    from bot.admin.overview import overviews

    listed = overviews(start())
    for one in listed:
        business = one.business
        state = "paused-by-operator" if business.paused_by_operator else "paused" if business.paused else "on"
        figures = (one.waiting, one.received, one.sent, f"{one.cost:.2f}")
        name = " ".join(business.settings.name.split())
        typer.echo("\t".join([business.slug, state, *map(str, figures), name]))
    if not listed:
        tell("There is no business. Add one with `frontdesk load DIR`.")


@business_commands.command()
def delete(
    slug: Slug,
    confirm: Annotated[
        str, typer.Option(metavar="SLUG", help="The slug again, instead of being asked.")
    ] = "",
) -> None:
    """Delete a business with its chats, customers, documents and saved secrets, for good."""
    from bot.admin.businesses import delete_business

    app, business = start_for(slug)
    question = f"This deletes all of {business.settings.name}, and tells no customer. To go on, type {slug}"
    if (confirm or typer.prompt(question, err=True)).strip() != slug:
        raise UserError(f'Nothing was deleted. To confirm, give "{slug}" exactly.')
    left = delete_business(app, business, operator="")
    tell("Deleted. Backups made before now still hold it. Remove its variables, if it has any.")
    if left:
        tell(f"These webhooks could not be removed, so remove them at the provider: {', '.join(left)}.")
    if business.is_first:
        tell("The channel and tool variables without a suffix were its own, and now belong to no business.")
