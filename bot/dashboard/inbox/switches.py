"""The pause switch and the notice, which any member of staff can reach from any page."""

from datetime import datetime, timedelta

from flask import Blueprint, flash, request
from flask_babel import gettext as _
from werkzeug import Response

from bot.conversations.ownership import settle_pause
from bot.dashboard.context import audit, back, current_business, current_desk
from business.businesses import Business
from business.errors import Mistake

pages = Blueprint("switches", __name__)

MAX_NOTICE = 300
LONGEST_NOTICE = timedelta(days=366)


@pages.post("/pause")
def pause() -> Response:
    with current_desk().change() as change:
        change.session.get_one(Business, current_business().id).paused = True
        audit(change, "Paused the assistant")
    return back()


@pages.post("/resume")
def resume() -> Response:
    with current_desk().change() as change:
        change.session.get_one(Business, current_business().id).paused = False
        audit(change, "Resumed the assistant")
    settle_pause(current_desk(), current_business().id)
    flash(_("The assistant is answering again."))
    return back()


@pages.post("/notice")
def post_notice() -> Response:
    text = " ".join(request.form.get("notice", "").split())
    if not 0 < len(text) <= MAX_NOTICE:
        raise Mistake(_("Write a notice of up to %(count)s characters.", count=MAX_NOTICE))
    with current_desk().change() as change:
        business = change.session.get_one(Business, current_business().id)
        business.notice, business.notice_until = text, _expiry(change.now)
        audit(change, "Posted a notice", notice=text, until=request.form["until"].replace("T", " "))
    return back()


@pages.post("/notice/remove")
def remove_notice() -> Response:
    with current_desk().change() as change:
        business = change.session.get_one(Business, current_business().id)
        business.notice, business.notice_until = "", None
        audit(change, "Removed the notice")
    return back()


def _expiry(now: datetime) -> datetime:
    wrong = Mistake(_("Choose when the notice ends: a time in the future, within a year."))
    try:
        until = datetime.fromisoformat(request.form.get("until", ""))
    except ValueError:
        raise wrong from None
    until = until.replace(tzinfo=current_business().settings.zone)
    if not now < until <= now + LONGEST_NOTICE:
        raise wrong
    return until
