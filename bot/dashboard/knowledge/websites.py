"""The websites that are read into the knowledge."""

from typing import Any

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _

from bot.admin.setup.websites import add_website, read_again, remove_website
from bot.dashboard.context import audit, changing_business, current_application, current_business, owner_only
from bot.dashboard.languages import N_
from bot.dashboard.responses import flashing_errors, form_page, redirect_to
from bot.dashboard.settings.business_forms import HOURS, number
from bot.dashboard.settings.forms import BoundForm, Form, Group
from bot.dashboard.settings.views import settings_page
from business.documents import list_documents, list_websites

pages = owner_only(Blueprint("websites", __name__, url_prefix="/knowledge/websites"))

FRESHNESS = Form(
    "",
    "",
    N_("Changed how often websites are read"),
    Group(N_("Keeping up to date"), number("knowledge.refresh_hours", N_("Read them again every"), HOURS)),
)


@pages.route("", methods=["GET", "POST"])
def index() -> ResponseReturnValue:
    return settings_page(FRESHNESS, "knowledge/websites.html", **_sites())


def _sites() -> dict[str, Any]:
    with current_application().read() as session:
        return {
            "visits": {visit.url: visit for visit in list_websites(session, current_business().id)},
            "web_pages": [found for found in list_documents(session, current_business().id) if found.website],
        }


@pages.post("/add")
def add() -> ResponseReturnValue:
    with flashing_errors(), changing_business() as (tx, business):
        url = add_website(tx, business, request.form.get("url", ""))
        audit(tx, "Added a website", url=url)
        return redirect_to(".index")
    return form_page("knowledge/websites.html", bound=BoundForm.of(FRESHNESS, current_business()), **_sites())


@pages.post("/remove")
def remove() -> ResponseReturnValue:
    url = request.form.get("url", "")
    with changing_business() as (tx, business):
        remove_website(tx, business, url)
        audit(tx, "Removed a website", url=url)
    return redirect_to(".index", _("%(name)s was deleted. The assistant no longer uses it.", name=url))


@pages.post("/refresh")
def refresh() -> ResponseReturnValue:
    with current_application().transaction() as tx:
        read_again(tx, current_business(), request.form.get("url", ""))
    return redirect_to(".index")
