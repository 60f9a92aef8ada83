"""What the commands share."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from bot.config import Config
    from bot.desk import Desk
    from business.businesses import Business

Slug = Annotated[str, typer.Argument(metavar="SLUG", help="The business, as named in its business.toml.")]


def start(*, migrating: bool = False, config: "Config | None" = None) -> "Desk":
    from bot.config import Config
    from bot.startup import configure_logging, open_desk

    config = config or Config.from_environment()
    configure_logging(config)
    return open_desk(config, migrating=migrating)


def start_for(slug: str) -> tuple["Desk", "Business"]:
    from business.businesses import get_business

    desk = start()
    with desk.read() as session:
        return desk, get_business(session, slug)


def tell(text: str) -> None:
    """Progress and advice go to standard error, so that results can be piped."""
    typer.echo(text, err=True)
