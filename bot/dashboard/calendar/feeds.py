"""The calendars that staff already use: what is published to them, and what is read from them."""

from flask import Blueprint, abort, render_template, request, url_for
from flask_babel import gettext as _
from sqlalchemy import select
from sqlalchemy.orm import Session
from werkzeug import Response

from bot.appointments.subscriptions import read_soon, subscriptions
from bot.dashboard.context import audit, current_application, current_business, owned, owner_only, public
from bot.dashboard.responses import back
from business.businesses import CatalogEntry, catalog
from business.calendar import feeds
from business.calendar.tables import Feed

pages = Blueprint("feeds", __name__, url_prefix="/calendar/feeds")
subscribed = public(Blueprint("feed", __name__, url_prefix="/calendar/feeds"))
"""Read by calendar programs, whose only proof is the token."""


@pages.get("")
def index() -> str:
    business = current_business()
    origin = current_application().config.public_url(business.slug) or request.host_url.rstrip("/")
    with current_application().read() as session:
        entries = catalog(session, business)
        published = session.scalars(select(Feed).filter_by(business_id=business.id))
        return render_template(
            "calendar/feeds.html",
            people=[entries["person", person.key] for person in business.settings.people],
            addresses={
                feed.resource_id: origin + url_for("feed.read", token=feed.token) for feed in published
            },
            subscriptions=subscriptions(session, business),
        )


@subscribed.get("/<token>.ics")
def read(token: str) -> Response:
    with current_application().read() as session:
        calendar = feeds.write_feed(session, token, current_application().clock())
    return Response(calendar, mimetype="text/calendar") if calendar else abort(404)


@pages.post("/<int:person_id>/publish")
@owner_only
def publish(person_id: int) -> Response:
    with current_application().transaction() as tx:
        person = _person(tx.session, person_id)
        feeds.publish(tx.session, current_business(), person)
        audit(tx, "Made a calendar address", person=person.name)
    return back(_("The address is ready. Add it to their calendar as a subscription."))


@pages.post("/<int:person_id>/revoke")
@owner_only
def revoke(person_id: int) -> Response:
    with current_application().transaction() as tx:
        person = _person(tx.session, person_id)
        feeds.revoke(tx.session, current_business(), person)
        audit(tx, "Revoked a calendar address", person=person.name)
    return back(_("The address no longer works."))


@pages.post("/refresh")
def refresh() -> Response:
    with current_application().transaction() as tx:
        read_soon(tx, current_business())
    return back(_("The calendars will be read within a minute."))


def _person(session: Session, person_id: int) -> CatalogEntry:
    person = owned(session, CatalogEntry, person_id)
    return person if person.kind == "person" else abort(404)
