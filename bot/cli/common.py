"""What the commands share."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from business.errors import UserError

if TYPE_CHECKING:
    from bot.core.app import App
    from bot.core.config import Config
    from business.businesses import Business
    from business.users import User

Slug = Annotated[str, typer.Argument(metavar="SLUG", help="The business, as named in its business.toml.")]
OptionalSlug = Annotated[str, typer.Argument(metavar="[SLUG]", help="Left out, every business.")]
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A business folder.")]


def start(*, migrating: bool = False, config: "Config | None" = None) -> "App":
    from bot.core.config import Config
    from bot.startup import open_app
    from bot.telemetry.logs import configure_logging

    config = config or Config.from_environment()
    configure_logging(config)
    return open_app(config, migrating=migrating)


def start_for(slug: str) -> tuple["App", "Business"]:
    from business.businesses import get_business

    app = start()
    with app.read() as session:
        return app, get_business(session, slug)


def businesses_in(app: "App", slug: str = "") -> list["Business"]:
    """The business with that slug, or without one, all of them."""
    from sqlalchemy import select

    from business.businesses import Business, get_business

    with app.read() as session:
        everyone = select(Business).order_by(Business.slug)
        return [get_business(session, slug)] if slug else list(session.scalars(everyone))


def login_of(app: "App", business: "Business", email: str) -> "User":
    from business.users import find_user

    with app.read() as session:
        user = find_user(session, business, email)
    if not user or user.removed_at:
        command = f"frontdesk user add {business.slug} {email}"
        raise UserError(f"{email} has no login for {business.slug}. Create one with `{command}`.")
    return user


def stop_on_signals() -> threading.Event:
    """An event that SIGTERM and SIGINT set. Call it before the slow imports."""
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    return stopping


def tell(text: str) -> None:
    """Print progress or advice on standard error, so that results can be piped."""
    typer.echo(text, err=True)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """Show a progress bar on standard error, if that is a terminal."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Reading", total=1)
        yield lambda name, share: bar.update(task, description=escape(name), completed=share)
