"""The list of businesses, and adding, pausing and deleting one. No page here shows a customer's words."""

from flask import Blueprint, abort, flash, render_template, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from sqlalchemy import func, select

from bot.admin import businesses
from bot.admin.overview import overview, overviews
from bot.admin.setup.join_links import join_link
from bot.dashboard.access.forms import check_current_password, checked_email
from bot.dashboard.context import current_application, current_identity, operator_only
from bot.dashboard.languages import current_language
from bot.dashboard.responses import flashing_errors, form_page, redirect_to
from bot.dashboard.settings.options import zones
from bot.dashboard.start import business_values, explaining_values
from bot.language.translator import Translator
from business.businesses import Business
from business.calendar.tables import ACTIVE, Appointment
from business.errors import UserError

pages = operator_only(Blueprint("operator", __name__, url_prefix="/operator"))


@pages.get("")
def index() -> str:
    return render_template("operator/index.html", overviews=overviews(current_application()))


@pages.route("/new", methods=["GET", "POST"])
def add() -> ResponseReturnValue:
    if request.method == "POST":
        with flashing_errors():
            values, email = business_values(), checked_email(request.form.get("email", ""))
            with explaining_values(), current_application().transaction() as tx:
                business = businesses.add_business(tx, values, _operator())
                token = businesses.invite_first_owner(tx, business, email, _operator())
            return show(business.id, token)
    return form_page("operator/new.html", zones=zones())


@pages.get("/<int:business_id>")
def show(business_id: int, token: str = "") -> str:
    app, business = current_application(), _business(business_id)
    link = token and join_link(app.config.public_url(business.slug) or request.url_root, token)
    translator = Translator(business.settings, current_language())
    warnings = [translator.say(f"warnings.{name}") for name in business.warnings_at(app.clock())]
    return render_template("operator/show.html", one=overview(app, business), warnings=warnings, link=link)


@pages.post("/<int:business_id>/invite")
def invite(business_id: int) -> str:
    business, email = _business(business_id), checked_email(request.form.get("email", ""))
    with current_application().transaction() as tx:
        token = businesses.invite_first_owner(tx, business, email, _operator())
    return show(business_id, token)


@pages.post("/<int:business_id>/pause")
def pause(business_id: int) -> ResponseReturnValue:
    businesses.pause_business(current_application(), _business(business_id).id, _operator())
    return redirect_to(".show", business_id=business_id)


@pages.post("/<int:business_id>/resume")
def resume(business_id: int) -> ResponseReturnValue:
    businesses.resume_business(current_application(), _business(business_id).id, _operator())
    return redirect_to(".show", business_id=business_id)


@pages.route("/<int:business_id>/delete", methods=["GET", "POST"])
def delete(business_id: int) -> ResponseReturnValue:
    app, business = current_application(), _business(business_id)
    if request.method == "POST":
        with flashing_errors():
            if request.form.get("slug", "").strip() != business.slug:
                raise UserError(_("Nothing was deleted. Type %(slug)s exactly.", slug=business.slug))
            check_current_password()
            if left := ", ".join(businesses.delete_business(app, business, _operator())):
                text = _(
                    "These webhooks could not be removed, so remove them at the provider: %(names)s.",
                    names=left,
                )
                flash(text, "error")
            return redirect_to(".index", _("%(name)s is deleted.", name=business.settings.name))
    upcoming = select(func.count()).where(
        Appointment.business_id == business.id,
        Appointment.status.in_(ACTIVE),
        Appointment.starts_at > app.clock(),
    )
    with app.read() as session:
        appointments = session.scalar(upcoming)
    return form_page("operator/delete.html", one=overview(app, business), appointments=appointments)


def _business(business_id: int) -> Business:
    with current_application().read() as session:
        return (session.get(Business, business_id) if business_id < 2**31 else None) or abort(404)


def _operator() -> str:
    return current_identity().login.email
