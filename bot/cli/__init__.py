"""The `frontdesk` command. Each command imports what it needs when it runs, so that `--help` is instant."""

import typer

from bot.cli import (
    businesses,
    channels,
    doctor,
    importing,
    knowledge,
    mcp,
    records,
    running,
    talking,
    tokens,
    users,
)
from bot.process.tuning import collect_seldom
from business.errors import Mistake

app = typer.Typer(
    help="The front desk of a small business on WhatsApp, Telegram and email.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(running.commands)
app.add_typer(businesses.commands)
app.add_typer(importing.commands)
app.add_typer(knowledge.commands)
app.add_typer(talking.commands)
app.add_typer(channels.commands)
app.add_typer(doctor.commands)
app.add_typer(records.commands)
app.add_typer(records.customer_commands, name="customer")
app.add_typer(users.commands, name="user")
app.add_typer(tokens.commands, name="token")
app.add_typer(mcp.commands)


def main() -> None:
    collect_seldom()
    try:
        app(prog_name="frontdesk")
    except Mistake as mistake:
        typer.echo(f"frontdesk: {mistake}", err=True)
        raise SystemExit(2) from None
