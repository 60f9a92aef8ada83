"""Where the documents contradict the settings, and the owner's decisions about it."""

from flask import Blueprint, abort, flash, render_template, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _

from bot.admin.setup.clash_fixes import add_alias, adopt_price, keep_settings, tell_apart, undo_decision
from bot.core.app import Transaction
from bot.dashboard.context import (
    audit,
    changing_business,
    current_application,
    current_business,
    owned,
    owner_only,
    page_number,
)
from bot.dashboard.languages import current_language
from bot.dashboard.responses import redirect_to
from bot.documents.clashes.checks import list_decisions, open_clashes, unmatched_prices
from bot.documents.clashes.finder import Clash
from bot.documents.clashes.opening_hours import weekly_hours
from bot.documents.clashes.priced import priced_items
from bot.documents.clashes.tables import ClashDecision
from bot.language.translator import Translator
from business.businesses import Business
from business.documents import list_documents
from business.errors import UserError

pages = owner_only(Blueprint("clashes", __name__, url_prefix="/knowledge/clashes"))

CLASHES_A_PAGE = 30


@pages.app_template_global()
def settings_clashes() -> list[Clash]:
    with current_application().read() as session:
        return open_clashes(session, current_business())


@pages.get("")
def index() -> str:
    business, page, clashes = current_business(), page_number(), settings_clashes()
    settings = business.settings
    language = current_language() if current_language() in settings.languages else settings.languages[0]
    with current_application().read() as session:
        return render_template(
            "knowledge/clashes.html",
            clashes=clashes[(page - 1) * CLASHES_A_PAGE : page * CLASHES_A_PAGE],
            has_more=len(clashes) > page * CLASHES_A_PAGE,
            page=page,
            unmatched=unmatched_prices(session, business) if settings.services and page == 1 else [],
            services=[(service.key, service.name) for service in settings.services],
            week=weekly_hours(Translator(settings, language))[1:],
            documents={one.name: one for one in list_documents(session, business.id)},
            decisions=list_decisions(session, business.id),
            service_names={service.key: service.name for service in priced_items(settings)}
            | {"#address": _("Street address"), "#phone": _("Phone")},
        )


@pages.post("")
def fix() -> ResponseReturnValue:
    clashes = settings_clashes()  # the search is too slow to hold the lock for
    clash = next((one for one in clashes if one.key == request.form.get("clash")), None)
    if not clash:
        return redirect_to(".index", _("That has already been settled or changed."))
    with changing_business() as (tx, business):
        news = _fix(tx, business, clash, request.form.get("choice"))
        audit(tx, "Settled a clash with the settings", name=clash.passage.file)
    return redirect_to(".index", news)


def _fix(tx: Transaction, business: Business, clash: Clash, choice: str | None) -> str:
    if choice == "different":
        tell_apart(tx, business, clash)
        return str(_("Customers get the document's own words again."))
    if choice == "document" and clash.service and clash.price is not None:
        adopt_price(tx, business, clash)
        return str(_("%(name)s now has the document's price in your settings.", name=clash.service.name))
    if choice != "settings":
        raise UserError(_("Choose which one is right."))
    if keep_settings(tx, business, clash):
        return str(_("The price in %(name)s was corrected.", name=clash.passage.file))
    return str(_("Customers are told what your settings say. The document itself was not changed."))


@pages.post("/alias")
def alias() -> ResponseReturnValue:
    name, key = request.form.get("name", "").strip(), request.form.get("service")
    with changing_business() as (tx, business):
        service = next((one for one in business.settings.services if one.key == key), None)
        if not service or not name:
            raise UserError(_("Choose an item and the service that it means."))
        add_alias(tx, business, service.key, name)
        audit(tx, "Settled a clash with the settings", name=name)
    with current_application().read() as session:
        left = unmatched_prices(session, session.get_one(Business, business.id))
    if any(item[0] == name for item in left):
        flash(_("The name was added, but its price still reads as another one. Correct it in the document."))
    else:
        flash(_("“%(wording)s” means %(setting)s.", wording=name, setting=service.name))
    return redirect_to(".index")


@pages.post("/undo")
def undo() -> ResponseReturnValue:
    with current_application().transaction() as tx:
        decision_id = request.form.get("decision", type=int) or abort(400)
        undo_decision(tx, owned(tx.session, ClashDecision, decision_id))
        audit(tx, "Reopened a clash with the settings")
    return redirect_to(".index")
