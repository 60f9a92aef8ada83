"""The `frontdesk` command. Each command imports what it needs when it runs, so that `--help` is instant."""

import typer

from bot.cli import businesses, channels, chat, data, doctor, importer, knowledge, mcp, run, tokens, users
from bot.core.tuning import collect_seldom
from business.errors import Mistake

app = typer.Typer(
    help="The front desk of a small business on WhatsApp, Telegram and email.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(run.commands)
app.add_typer(businesses.commands)
app.add_typer(importer.commands)
app.add_typer(knowledge.commands)
app.add_typer(chat.commands)
app.add_typer(channels.commands)
app.add_typer(doctor.commands)
app.add_typer(data.commands)
app.add_typer(data.customer_commands, name="customer")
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
