"""Commands for logins."""

import sys
from typing import Annotated, Literal

import typer

from bot.cli.common import Slug, login_of, start_for, tell

commands = typer.Typer(help="Manage the dashboard's logins.", no_args_is_help=True)

PasswordStdin = Annotated[
    bool, typer.Option("--password-stdin", help="Read the password from standard input instead of asking.")
]

Role = Annotated[Literal["owner", "staff"], typer.Option(help="Owners can also change settings.")]


@commands.command()
def add(slug: Slug, email: str, role: Role = "owner", password_stdin: PasswordStdin = False) -> None:
    """Create a login."""
    from business.audit import record
    from business.users import add_user

    app, business = start_for(slug)
    password = _ask_password(password_stdin)
    with app.transaction() as tx:
        user = add_user(tx.session, business, email, password, role, tx.now)
        record(tx.session, business.id, None, tx.now, "Added a login", email=user.email, role=user.role)
    tell(f"{user.email} can now sign in to {business.settings.name} as {user.role}.")


@commands.command()
def reset(slug: Slug, email: str, password_stdin: PasswordStdin = False) -> None:
    """Set a new password for a login, sign it out everywhere, and revoke its tokens and invitations."""
    from bot.admin.logins import change_password
    from business.audit import record
    from business.users import User

    app, business = start_for(slug)
    user = login_of(app, business, email)
    password = _ask_password(password_stdin)
    with app.transaction() as tx:
        change_password(tx, tx.session.get_one(User, user.id), password)
        record(tx.session, business.id, None, tx.now, "Reset a password", email=user.email)
    tell(f"{user.email} has a new password, and is signed out everywhere. Any tokens are revoked.")
    tell("Its Telegram is unlinked, and any invitations that it made are withdrawn.")


def _ask_password(from_stdin: bool) -> str:
    if from_stdin:
        return sys.stdin.readline().rstrip("\r\n")
    return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
