"""The websites that are read into the knowledge."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _

from bot.admin.setup.edit_settings import values_of
from bot.admin.setup.websites import add_website, read_again, remove_website
from bot.core.leases import a_worker_is_alive
from bot.dashboard.context import audit, current_application, current_business, flashing_errors, owner_only
from bot.dashboard.languages import N_
from bot.dashboard.settings.business_forms import HOURS, number
from bot.dashboard.settings.forms import BoundForm, Form, Group
from business.businesses import lock_business
from business.documents import list_documents, list_websites

pages = owner_only(Blueprint("websites", __name__, url_prefix="/knowledge/websites"))

FRESHNESS = Form(
    "",
    "",
    N_("Changed how often websites are read"),
    [
        Group(
            N_("Keeping up to date"), [number("knowledge.refresh_hours", N_("Read them again every"), HOURS)]
        )
    ],
)


@pages.route("", methods=["GET", "POST"])
def index() -> ResponseReturnValue:
    if request.method != "POST":
        return _page()
    with current_application().transaction() as tx:
        business = lock_business(tx.session, current_business().id)
        bound = BoundForm(FRESHNESS, business.settings, values_of(business.settings))
        if bound.save(tx, business, bound.receive()):
            return redirect(url_for(".index"), 303)
    return _page(bound), 422


def _page(bound: BoundForm | None = None) -> str:
    app, business = current_application(), current_business()
    with app.read() as session:
        visits = {visit.url: visit for visit in list_websites(session, business.id)}
        web_pages = [found for found in list_documents(session, business.id) if found.website]
    return render_template(
        "knowledge/websites.html",
        visits=visits,
        web_pages=web_pages,
        bound=bound or BoundForm(FRESHNESS, business.settings, values_of(business.settings)),
        has_worker=a_worker_is_alive(app),
    )


@pages.post("/add")
def add() -> ResponseReturnValue:
    with flashing_errors(), current_application().transaction() as tx:
        url = add_website(tx, lock_business(tx.session, current_business().id), request.form.get("url", ""))
        audit(tx, "Added a website", url=url)
        return redirect(url_for(".index"), 303)
    return _page(), 422


@pages.post("/remove")
def remove() -> ResponseReturnValue:
    url = request.form.get("url", "")
    with current_application().transaction() as tx:
        remove_website(tx, lock_business(tx.session, current_business().id), url)
        audit(tx, "Removed a website", url=url)
    flash(_("%(name)s was deleted. The assistant no longer uses it.", name=url))
    return redirect(url_for(".index"), 303)


@pages.post("/refresh")
def refresh() -> ResponseReturnValue:
    with current_application().transaction() as tx:
        read_again(tx, current_business(), request.form.get("url", ""))
    return redirect(url_for(".index"), 303)
