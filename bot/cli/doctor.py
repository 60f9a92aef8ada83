"""The command that checks an install."""

import typer

from bot.cli.common import OptionalSlug, tell

commands = typer.Typer()

_COLOURS = {"ok": "green", "warning": "yellow", "fault": "red"}


@commands.command()
def doctor(slug: OptionalSlug = "") -> None:
    """Check settings, credentials, webhooks and models, and say how to fix each fault. Exits 1 on a fault."""
    from bot.cli.checkup import examine
    from bot.core.config import Config

    faults = 0
    for subject, finding in examine(Config.from_environment(), slug):
        level = typer.style(f"{finding.level:<7}", fg=_COLOURS[finding.level])
        typer.echo(f"{level}  {subject}: {finding.text}")
        faults += finding.level == "fault"
    tell(f"{faults} to fix." if faults else "Nothing is broken.")
    raise typer.Exit(1 if faults else 0)
