"""Commands for the tokens that MCP clients sign in with."""

from typing import Annotated

import typer

from bot.cli.common import Slug, login_of, start_for, tell
from business.errors import UserError

commands = typer.Typer(help="Manage the tokens of MCP clients.", no_args_is_help=True)


@commands.command()
def add(
    slug: Slug,
    email: str,
    read_only: Annotated[bool, typer.Option("--read-only", help="It can look, but propose nothing.")] = False,
    name: Annotated[str, typer.Option(help="What it is for. Cards that it makes show this.")] = "",
) -> None:
    """Print a new token for a login. It cannot be shown again."""
    from business.audit import record
    from business.tokens import add_token

    app, business = start_for(slug)
    user = login_of(app, business, email)
    with app.transaction() as tx:
        token, secret = add_token(tx.session, user, tx.now, name=name, read_only=read_only)
        record(tx.session, business.id, None, tx.now, "Made a token", email=user.email, token=token.label)
    typer.echo(secret)
    tell(f"Token {token.id} acts as {user.email}. Keep it now: it cannot be shown again.")


@commands.command("list")
def list_tokens(slug: Slug) -> None:
    """List a business's tokens: id, login, access, last use, ending and name, separated by tabs."""
    from sqlalchemy import select

    from business.tokens import Token

    app, business = start_for(slug)
    with app.read() as session:
        tokens = session.scalars(select(Token).filter_by(business_id=business.id).order_by(Token.id)).all()
    for token in tokens:
        zone = business.settings.zone
        used = f"{token.used_at.astimezone(zone):%Y-%m-%d %H:%M}" if token.used_at else "never"
        access = "read-only" if token.read_only else "read-write"
        typer.echo("\t".join([str(token.id), token.user.email, access, used, token.ending, token.name]))
    if not tokens:
        tell(f"{slug} has no tokens. Make one with `frontdesk token add {slug} EMAIL`.")


@commands.command()
def revoke(
    slug: Slug,
    which: Annotated[
        str, typer.Argument(metavar="ID", help="From `token list`. The token itself will do too.")
    ],
) -> None:
    """Revoke a token. A client that is connected is refused from its next call."""
    from business.audit import record
    from business.tokens import Token, find_token

    app, business = start_for(slug)
    with app.transaction() as tx:
        session, is_id = tx.session, which.isdecimal() and len(which) < 10
        token = session.get(Token, int(which)) if is_id else find_token(session, which)
        if not token or token.business_id != business.id:
            raise UserError(f"{slug} has no such token. `frontdesk token list {slug}` shows the ids.")
        session.delete(token)
        details = {"email": token.user.email, "token": token.label}
        record(session, business.id, None, tx.now, "Revoked a token", **details)
    tell(f"Token {token.id} of {token.user.email} is revoked.")
