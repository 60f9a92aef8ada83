"""The `frontdesk` command. Each command imports what it needs when it runs, so that `--help` is instant."""

import typer

from bot.cli import businesses, channels, chat, data, importer, knowledge, mcp, run, tokens, users
from bot.core.tuning import collect_seldom, compute_on_one_thread, reuse_freed_memory
from business.errors import UserError

cli = typer.Typer(
    help="The front desk of a small business on WhatsApp, Telegram and email.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
cli.add_typer(run.commands)
cli.add_typer(businesses.commands)
cli.add_typer(importer.commands)
cli.add_typer(knowledge.commands)
cli.add_typer(chat.commands)
cli.add_typer(channels.commands)
cli.add_typer(data.commands)
cli.add_typer(data.customer_commands, name="customer")
cli.add_typer(users.commands, name="user")
cli.add_typer(users.operator_commands, name="operator")
cli.add_typer(businesses.business_commands, name="business")
cli.add_typer(tokens.commands, name="token")
cli.add_typer(mcp.commands)


def main() -> None:
    collect_seldom()
    compute_on_one_thread()
    reuse_freed_memory()
    try:
        cli(prog_name="frontdesk")
    except UserError as error:
        typer.echo(f"frontdesk: {error}", err=True)
        raise SystemExit(2) from None
