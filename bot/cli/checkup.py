"""Everything that `frontdesk doctor` looks at."""

import re
from functools import partial

from pydantic import ValidationError

from bot.admin.reset_mail import server_sender
from bot.admin.second_factor import can_read_second_factors
from bot.channels.base import ChannelError, Finding
from bot.cli.common import businesses_in
from bot.connections.checks import check_connections
from bot.connections.checkup import basics, probes
from bot.connections.checkup.basics import Findings
from bot.core.app import App
from bot.core.config import Config
from bot.core.encryption import WRONG_KEY
from bot.startup import open_app
from bot.telemetry.logs import configure_logging
from business.businesses import Business
from business.errors import UserError
from business.users import team

_OUR_VARIABLES = re.compile(
    "FRONTDESK_|META_|TWILIO_|TELEGRAM_|EMAIL_|ANTHROPIC_|OPENAI_|STRIPE_|PUBLIC_URL|LANGFUSE_|OTEL_"
)
_ok, _warning, _fault = partial(Finding, "ok"), partial(Finding, "warning"), partial(Finding, "fault")


def examine(config: Config, slug: str = "") -> Findings:
    """Check the install, and yield each finding with its subject as soon as it is known."""
    try:
        configure_logging(config)
        config.public_url()
        app = open_app(config)
    except UserError as error:
        yield "Set-up", _fault(str(error))
        return
    everyone, chosen = businesses_in(app), businesses_in(app, slug)
    yield "Database", _ok(f"{app.engine.url} is up to date.")
    yield from basics.of_install(app)
    yield from _variables(config, [business.slug for business in everyone])
    yield from _reset_sender(app)
    if not can_read_second_factors(app):
        yield "Two-step sign-in", _fault(WRONG_KEY)
    yield from probes.of_install(config)
    if not everyone:
        yield "Businesses", _fault("There is none. Run `frontdesk init DIR`, then `frontdesk load DIR`.")
    for business in chosen:
        for subject, finding in _business(app, business):
            yield f"{business.slug}, {subject}", finding
    app.engine.dispose()


def _variables(config: Config, slugs: list[str]) -> Findings:
    suffixes = {slug.upper().replace("-", "_") for slug in slugs}
    for name in sorted(config.variables):
        if _OUR_VARIABLES.match(name) and "__" in name and name.partition("__")[2] not in suffixes:
            yield name, _warning("Its suffix names no business, so it is not used.")


def _reset_sender(app: App) -> Findings:
    if not any(name.startswith("FRONTDESK_SMTP_") and value for name, value in app.config.variables.items()):
        return
    if not (sender := server_sender(app)) or not app.config.public_url():
        yield "Reset links", _fault("Set all of FRONTDESK_SMTP_URL, FRONTDESK_SMTP_FROM and PUBLIC_URL.")
        return
    try:
        sender.check()
        yield "Reset links", _ok(f"They are sent from {sender.address}.")
    except ChannelError as error:
        cause = error.code.replace("_", " ")
        yield "Reset links", _fault(f"They cannot be sent ({cause}). Check the FRONTDESK_SMTP_ variables.")


def _business(app: App, business: Business) -> Findings:
    try:
        _ = business.settings
        app.config.public_url(business.slug)
    except (ValidationError, UserError) as error:
        yield "settings", _fault(f"{error} Mend that, and run `frontdesk load DIR` again.")
        return
    yield from basics.of_business(app, business)
    with app.read() as session:
        has_login = bool(team(session, business))
    if not has_login:
        fix = f"frontdesk user add {business.slug} EMAIL"
        yield "logins", _warning("Nobody can sign in to see handoffs.", fix)
    yield from check_connections(app, business)
    yield from probes.of_business(app, business)
