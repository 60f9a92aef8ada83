"""Services, staff and rooms."""

from functools import partial

from flask import Blueprint, abort, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from sqlalchemy.orm import Session

from bot.admin.setup.catalog import SECTIONS, find_listed, listed, with_entry, without_entry
from bot.admin.setup.edit_settings import Values, store_settings
from bot.appointments.subscriptions import subscriptions
from bot.dashboard.context import (
    audit,
    changing_business,
    current_application,
    current_business,
    owned,
    owner_only,
)
from bot.dashboard.responses import redirect_to
from bot.dashboard.settings.catalog_forms import PERSON, ROOM, SERVICE
from bot.dashboard.settings.forms import BoundForm
from bot.dashboard.settings.review import SettingsReview
from business.businesses import Business, CatalogEntry, Kind, catalog
from business.settings.schema import Named, Room, Service, Settings, Staff

pages = owner_only(Blueprint("catalog", __name__, url_prefix="/settings"))

_FORMS = {"service": SERVICE, "person": PERSON, "room": ROOM}
_BLANKS = {"service": Service(name="-", minutes=30), "person": Staff(name="-"), "room": Room(name="-")}


def index(kind: Kind) -> str:
    business = current_business()
    with current_application().read() as session:
        stored = catalog(session, business)
    rows = [
        (entry.id, named)
        for named in listed(business.settings, kind)
        if (entry := stored.get((kind, named.key)))
    ]
    return render_template(f"settings/{SECTIONS[kind]}.html", rows=rows, kind=kind)


@pages.route("/catalog/<int:catalog_id>", methods=["GET", "POST"])
def edit(catalog_id: int = 0, kind: Kind | None = None) -> ResponseReturnValue:
    """Edit a service, person or room. With a `kind` in place of an id, add one."""
    app, business = current_application(), current_business()
    if request.method == "POST":
        with changing_business() as (tx, business):
            kind, old, bound = _bound_form(tx.session, business, catalog_id, kind)
            new = bound.receive()
            values = with_entry(tx.session, business, kind, old, new)
            if not old:
                bound.changed = bound.changed or ["name"]  # a blank form is refused, not taken as saved
            if bound.save(tx, business, values, depth=2, name=new["name"]):
                return bound.next_page(url_for(f".{kind}"))
    with app.read() as session:
        if request.method != "POST":
            kind, old, bound = _bound_form(session, business, catalog_id, kind)
        calendars = [each for each in subscriptions(session, business) if each.resource_id == catalog_id]
    page = render_template(
        "settings/entry.html", bound=bound, kind=kind, named=old, catalog_id=catalog_id, calendars=calendars
    )
    return page, 422 if bound.errors or bound.review else 200


def _bound_form(
    session: Session, business: Business, catalog_id: int, kind: Kind | None
) -> tuple[Kind, Named | None, BoundForm]:
    named = None
    values: Values
    if kind:
        values = _BLANKS[kind].model_dump(mode="json") | {"name": ""}
    else:
        entry, named = _find(session, business, catalog_id)
        kind, values = entry.kind, named.model_dump(mode="json")
    return kind, named, BoundForm(_FORMS[kind], business.settings, values)


def _find(session: Session, business: Business, catalog_id: int) -> tuple[CatalogEntry, Named]:
    entry = owned(session, CatalogEntry, catalog_id)
    return entry, find_listed(business.settings, entry) or abort(404)


@pages.get("/catalog/<int:catalog_id>/remove")
def confirm_removal(catalog_id: int) -> str:
    app, business = current_application(), current_business()
    with app.read() as session:
        entry, named = _find(session, business, catalog_id)
        roomless = [
            service.name
            for service in business.settings.services
            if entry.kind == "room" and service.rooms and all(map(named.is_called, service.rooms))
        ]
        without = Settings.model_validate(without_entry(business.settings, entry.kind, named))
        review = SettingsReview.of(session, business, without, app.clock())
        return render_template(
            "settings/remove.html", entry=entry, kind=entry.kind, review=review, roomless=roomless
        )


@pages.post("/catalog/<int:catalog_id>/remove")
def remove(catalog_id: int) -> ResponseReturnValue:
    with changing_business() as (tx, business):
        entry, named = _find(tx.session, business, catalog_id)
        values = without_entry(business.settings, entry.kind, named)
        review = SettingsReview.of(tx.session, business, Settings.model_validate(values), tx.now)
        if review.affected and request.form.get("reviewed", review.digest) != review.digest:
            flash(_("Nothing was removed, as the appointments have just changed. Check them again."), "error")
            return redirect_to(".confirm_removal", catalog_id=catalog_id)
        store_settings(tx, business, values)
        audit(tx, "Removed from the settings", name=named.name)
        flash(_("%(name)s was removed. Past and upcoming appointments are kept.", name=named.name))
        left_conflicts = review.warn_of_conflicts(tx.session, business, tx.now)
    return redirect_to("calendar.conflicts" if left_conflicts else f".{entry.kind}")


for _kind, _section in SECTIONS.items():
    pages.add_url_rule(f"/{_section}", _kind, partial(index, _kind))
    pages.add_url_rule(f"/{_section}/new", f"new_{_kind}", partial(edit, kind=_kind), methods=["GET", "POST"])
