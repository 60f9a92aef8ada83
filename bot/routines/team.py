"""Getting a run's report to the team, by the ways that each of them chose for alerts."""

import logging
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.channels.alerts.preferences import preferences_of
from bot.channels.alerts.wording import translator_of
from bot.channels.base import ChannelError
from bot.channels.email.channel import Email
from bot.channels.telegram.channel import MAX_TEXT, Telegram
from bot.channels.text import split
from bot.core.app import App
from bot.routines import digest, instruction
from bot.routines.tables import ReportCopy, Routine, Run, RunLine
from business.businesses import Business
from business.users import User, team

log = logging.getLogger(__name__)

RETRY_FOR = timedelta(minutes=30)
LINES_ON_TELEGRAM = 25


def audience(session: Session, business: Business, routine: Routine) -> list[User]:
    everyone = sorted(team(session, business), key=lambda user: user.role != "owner")
    if routine.audience == "granter":
        return [user for user in everyone if user.id == routine.permission.granted_by.id]
    # An instruction runs with an owner's tools, so its report may hold what staff cannot see.
    owners_only = routine.audience == "owners" or routine.kind == "instruction"
    return [user for user in everyone if user.role == "owner" or not owners_only]


def ways_to(app: App, session: Session, business: Business, user: User) -> dict[str, str]:
    """By channel, their address there."""
    wants, ways = preferences_of(session, user), {}
    if wants.by_telegram and wants.telegram_id and Telegram.open(app, business):
        ways["telegram"] = wants.telegram_id
    if wants.by_email and Email.open(app, business):
        ways["email"] = user.email
    return ways


def plan_copies(app: App, session: Session, business: Business, routine: Routine) -> Iterator[ReportCopy]:
    """They are not added to the session."""
    left = routine.permission.most_messages
    for user in audience(session, business, routine):
        for channel in ways_to(app, session, business, user) or [""]:
            copy = ReportCopy(business_id=business.id, user=user, channel=channel, outcome="waiting")
            if channel and left:
                left -= 1
            else:
                copy.outcome, copy.reason = "skipped", "over_limit" if channel else "alerts_off"
            yield copy


def lines_of(session: Session, run: Run) -> Sequence[RunLine]:
    return session.scalars(select(RunLine).filter_by(run_id=run.id).order_by(RunLine.id)).all()


def word_report(session: Session, business: Business, run: Run, copy: ReportCopy) -> str:
    translator, lines = translator_of(business, copy.user), lines_of(session, run)
    if run.routine.kind == "instruction":
        return instruction.word(translator, instruction.question_of(session, run), lines)
    day = run.started_at.astimezone(translator.settings.zone).date()
    most = LINES_ON_TELEGRAM if copy.channel == "telegram" else None
    return digest.word(
        translator, day, lines, with_names=translator.settings.handoff.quote_in_alerts, most=most
    )


def send_copy(
    app: App, business: Business, run: Run, copy: ReportCopy, address: str, text: str
) -> ChannelError | None:
    """One request, outside any transaction."""
    translator = translator_of(business, copy.user)
    title = run.routine.name or translator.say(f"routine.{run.routine.kind}")
    public_url = app.config.public_url(business.slug)
    link = f"{public_url}/routines/runs/{run.id}" if public_url else ""
    try:
        if copy.channel == "telegram" and (telegram := Telegram.open(app, business)):
            text, *rest = split(text, MAX_TEXT - 500)
            ending = [translator.say("routine.continued") if rest else "", link]
            telegram.send_text(address, "\n\n".join(filter(None, [title, text, *ending])))
        elif email := Email.open(app, business):
            paragraphs = [text, link, translator.say("routine.mail_footer")]
            email.send_plain(
                address, f"[{business.settings.name}] {title}", "\n\n".join(filter(None, paragraphs))
            )
    except ChannelError as error:
        log.warning("Run %d did not reach login %d by %s: %s", run.id, copy.user_id, copy.channel, error.code)
        return error
    return None


def settle_copy(copy: ReportCopy, run: Run, error: ChannelError | None, now: datetime) -> None:
    """Only what surely did not go is tried again."""
    if not error:
        copy.outcome = "sent"
    elif error.outlook == "temporary" and now - (run.reported_at or now) < RETRY_FOR:
        copy.outcome = "waiting"
    elif error.outlook in ("temporary", "permanent"):
        copy.outcome, copy.reason = "failed", "refused"
