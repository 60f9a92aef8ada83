"""The page of saved replies, which the whole team shares."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _

from bot.dashboard.context import audit, current_application, current_business, owned
from bot.dashboard.edits import edited
from bot.dashboard.inbox.actions import typed_text
from bot.dashboard.responses import flashing_errors, redirect_to
from business.errors import UserError
from business.saved_replies import SavedReply, saved_replies

pages = Blueprint("replies", __name__, url_prefix="/replies")


@pages.route("", methods=["GET", "POST"])
@pages.route("/<int:reply_id>", methods=["GET", "POST"])
def index(reply_id: int | None = None) -> ResponseReturnValue:
    if request.method == "POST":
        with flashing_errors():
            _save(reply_id)
            return redirect_to(".index", _("Saved."))
    with current_application().read() as session:
        editing = None if reply_id is None else owned(session, SavedReply, reply_id)
        replies = saved_replies(session, current_business())
    return render_template("inbox/replies.html", replies=replies, editing=editing)


def _save(reply_id: int | None) -> None:
    with current_application().transaction() as tx:
        if reply_id is None:
            reply = SavedReply(business_id=current_business().id, title="", text="")
        else:
            reply = owned(tx.session, SavedReply, reply_id)
            tx.session.refresh(reply, with_for_update=True)
        if not (title := " ".join(edited("title", reply.title).split())[:60]):
            raise UserError(_("Give the reply a name to find it by."))
        typed_text()  # refuses an empty or overlong one
        reply.title, reply.text = title, edited("text", reply.text)
        tx.session.add(reply)
        audit(tx, "Saved a reply", name=title)


@pages.post("/<int:reply_id>/delete")
def delete(reply_id: int) -> ResponseReturnValue:
    with current_application().transaction() as tx:
        reply = owned(tx.session, SavedReply, reply_id)
        tx.session.delete(reply)
        audit(tx, "Deleted a saved reply", name=reply.title)
    return redirect_to(".index")
