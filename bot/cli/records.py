"""Commands for backups, and for one customer's data."""

from pathlib import Path
from typing import Annotated

import typer

from bot.cli.common import Slug, start, start_for, tell

commands = typer.Typer()
customer_commands = typer.Typer(
    help="Export or erase all that is stored about one customer.", no_args_is_help=True
)

File = Annotated[Path, typer.Argument(metavar="FILE", help="The backup, a zip file.")]
AddressOf = Annotated[
    str, typer.Argument(metavar="ADDRESS", help="A phone number, an email address or a Telegram id.")
]


@commands.command()
def backup(file: File) -> None:
    """Write everything to one file. Safe while the server runs."""
    from bot.records.backups import write_backup

    rows = write_backup(start().engine, file)
    tell(f"Wrote {rows} rows to {file}. It holds messages and secrets: keep it private.")


@commands.command()
def restore(file: File) -> None:
    """Fill a new, empty database from a backup made on SQLite or PostgreSQL."""
    from bot.config import Config
    from bot.database import connect, reachable
    from bot.records.backups import restore_backup

    engine = connect(Config.from_environment().database_url)
    with reachable(engine):
        rows = restore_backup(engine, file)
    start(migrating=True)
    tell(f"Restored {rows} rows.")


@customer_commands.command()
def export(slug: Slug, address: AddressOf) -> None:
    """Write it to standard output, as JSON."""
    from bot.records.privacy import customer_at, export_customer

    desk, business = start_for(slug)
    with desk.read() as session:
        typer.echo(export_customer(session, customer_at(session, business, address).id))


@customer_commands.command()
def erase(
    slug: Slug,
    address: AddressOf,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Erase their chats, files, traces and appointments, for good."""
    from bot.records.privacy import customer_at, erase_customer

    desk, business = start_for(slug)
    with desk.read() as session:
        customer = customer_at(session, business, address)
    if not yes:
        typer.confirm(
            f"Erase {customer.name or address} and their appointments, for good?", abort=True, err=True
        )
    erase_customer(desk, business, customer.id)
    tell("Erased. Backups made before now still hold the customer.")
