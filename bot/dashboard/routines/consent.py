"""A customer's consent to recalls, on their page."""

from flask import Blueprint, request
from flask_babel import gettext as _
from werkzeug import Response

from bot.appointments.reach import lock_chats
from bot.conversations.consent import agrees_to_recalls, consents_of, record_consent
from bot.dashboard.context import audit, current_application, current_user, owned
from bot.dashboard.responses import back
from bot.dashboard.routines import labels
from business.customers import Customer
from business.errors import UserError

pages = Blueprint("consent", __name__, url_prefix="/customers/<int:customer_id>/recalls")


@pages.app_template_global()
def recall_consent(customer: Customer) -> dict[str, object]:
    with current_application().read() as session:
        history = [(labels.CONSENTS[one.answer], one) for one in consents_of(session, customer.id)]
        return {"agrees": agrees_to_recalls(session, customer.id), "history": history}


@pages.post("/agree")
def agree(customer_id: int) -> Response:
    with current_application().transaction() as tx:
        customer = owned(tx.session, Customer, customer_id)
        if not (note := " ".join(request.form.get("how", "").split())[:200]):
            raise UserError(_("Say how they agreed, so that it can be shown later."))
        lock_chats(tx, customer.id)
        if not agrees_to_recalls(tx.session, customer.id):
            record_consent(tx, customer, "given", user=current_user(), note=note)
            audit(tx, "Recorded a consent to recalls", customer=customer.id)
    return back(_("Saved."))


@pages.post("/withdraw")
def withdraw(customer_id: int) -> Response:
    with current_application().transaction() as tx:
        customer = owned(tx.session, Customer, customer_id)
        lock_chats(tx, customer.id)
        if agrees_to_recalls(tx.session, customer.id):
            record_consent(tx, customer, "withdrawn", user=current_user())
            audit(tx, "Withdrew a consent to recalls", customer=customer.id)
    return back(_("Saved."))
