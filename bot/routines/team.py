"""A run's report to the team: who gets a copy, and what it says."""

from collections.abc import Iterator, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.channels.alerts.team import Route, routes_to
from bot.channels.alerts.wording import Alert, paragraphs
from bot.channels.telegram.channel import MAX_TEXT
from bot.channels.text import split
from bot.core.app import App
from bot.routines import digest, instruction
from bot.routines.tables import ReportCopy, Routine, Run, RunLine
from business.businesses import Business
from business.users import User, team

LINES_ON_TELEGRAM = 25


def audience(session: Session, business: Business, routine: Routine) -> list[User]:
    everyone = sorted(team(session, business), key=lambda user: user.role != "owner")
    if routine.audience == "granter":
        return [user for user in everyone if user.id == routine.permission.granted_by.id]
    # An instruction runs with an owner's tools, so its report may hold what staff cannot see.
    owners_only = routine.audience == "owners" or routine.kind == "instruction"
    return [user for user in everyone if user.role == "owner" or not owners_only]


def plan_copies(app: App, session: Session, business: Business, routine: Routine) -> Iterator[ReportCopy]:
    """A copy for each person and channel, up to the permitted number. They are not added to the session."""
    left = routine.permission.most_messages
    for user in audience(session, business, routine):
        for channel in [route.channel.name for route in routes_to(app, session, business, [user])] or [""]:
            copy = ReportCopy(business_id=business.id, user=user, channel=channel, outcome="waiting")
            if channel and left:
                left -= 1
            else:
                copy.outcome, copy.reason = "skipped", "over_limit" if channel else "alerts_off"
            yield copy


def lines_of(session: Session, run: Run) -> Sequence[RunLine]:
    return session.scalars(select(RunLine).filter_by(run_id=run.id).order_by(RunLine.id)).all()


def word_report(app: App, session: Session, run: Run, route: Route) -> Alert:
    business, translator, lines = route.channel.business, route.translator, lines_of(session, run)
    settings, is_email = business.settings, route.channel.name == "email"
    if run.routine.kind == "instruction":
        text = instruction.word(translator, instruction.question_of(session, run), lines)
    else:
        day, most = settings.day_of(run.started_at), None if is_email else LINES_ON_TELEGRAM
        text = digest.word(translator, day, lines, with_names=settings.handoff.quote_in_alerts, most=most)
    title = run.routine.name or translator.say(f"routine.{run.routine.kind}")
    public_url = app.config.public_url(business.slug)
    link = public_url and f"{public_url}/routines/runs/{run.id}"
    if is_email:
        footer = translator.say("routine.mail_footer")
        return Alert(f"[{settings.name}] {title}", paragraphs(text, link, footer))
    text, *rest = split(text, MAX_TEXT - 500)
    return Alert(title, paragraphs(title, text, translator.say("routine.continued") if rest else "", link))
