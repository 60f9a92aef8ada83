"""Email that was set aside rather than answered, and the original of any email."""

from flask import Blueprint, flash, render_template, request
from flask_babel import gettext as _
from sqlalchemy import select, update
from werkzeug import Response

from bot.channels.email.intake import move_to_chat
from bot.channels.email.parse import MAX_BODY, read_mail
from bot.channels.email.tables import ReceivedMail, count_waiting
from bot.conversations.messages import Message
from bot.dashboard.context import (
    audit,
    current_application,
    current_business,
    current_user,
    load_owned,
    owned,
    owner_only,
    page_number,
)
from bot.dashboard.languages import N_
from bot.dashboard.responses import as_download, back, redirect_to
from business.errors import UserError

pages = Blueprint("mail", __name__, url_prefix="/mail")

PAGE_SIZE = 20
REASONS = {
    "no_reply": N_("It comes from an address that takes no replies, as a website's form does."),
    "no_sender": N_("It has no sender's address to reply to."),
    "forged": N_("The sender's address failed its check (DMARC), so it may be forged."),
    "spam": N_("The mail server marked it as spam."),
    "auto_reply": N_("It is marked as an automatic reply."),
    "automatic": N_("It is marked as sent by a program."),
    "list": N_("It is marked as a newsletter or a mailing list's."),
    "report": N_("It is a mail server's report on delivery."),
    "own": N_("Frontdesk sent it itself."),
    "unreadable": N_("It is damaged, and could not be read. Download the original."),
    "too_large": N_("It is too large, so only its beginning was read. The whole of it is in the mailbox."),
    "refused": N_("The server did not hand this email over. Read it in the mailbox."),
}


@pages.get("")
def index() -> str:
    dismissed, page = request.args.get("show") == "dismissed", page_number()
    ours = select(ReceivedMail).filter_by(business_id=current_business().id)
    if dismissed:
        wanted = ours.filter_by(message_id=None).where(ReceivedMail.settled_at.is_not(None))
    else:
        wanted = ours.filter_by(settled_at=None)
    wanted = wanted.order_by(ReceivedMail.id.desc()).offset((page - 1) * PAGE_SIZE).limit(PAGE_SIZE + 1)
    with current_application().read() as session:
        mails = session.scalars(wanted).all()
        return render_template(
            "mail/index.html",
            mails=mails[:PAGE_SIZE],
            has_more=len(mails) > PAGE_SIZE,
            page=page,
            dismissed=dismissed,
            waiting=count_waiting(session, current_business().id),
            reasons=REASONS,
        )


@pages.get("/<int:mail_id>")
def show(mail_id: int) -> str:
    """Show an email as text only: nothing in it is loaded or run."""
    with current_application().read() as session:
        mail = owned(session, ReceivedMail, mail_id)
        read = None if mail.reason == "unreadable" else read_mail(mail.raw)
        source = mail.raw[:MAX_BODY].decode(errors="replace")
        headers = source.replace("\r\n", "\n").partition("\n\n")[0]
        return render_template("mail/show.html", mail=mail, read=read, headers=headers, reasons=REASONS)


@pages.get("/of/<int:message_id>")
def of_message(message_id: int) -> Response:
    with current_application().read() as session:
        chat_id = owned(session, Message, message_id).chat_id
        mail_id = session.scalar(select(ReceivedMail.id).filter_by(message_id=message_id))
    if not mail_id:
        flash(_("The original is no longer kept. It may still be in the mailbox."), "error")
        return redirect_to("inbox.index", chat_id=chat_id)
    return redirect_to(".show", mail_id=mail_id)


@pages.get("/<int:mail_id>/original.eml")
def download(mail_id: int) -> Response:
    with current_application().read() as session:
        return as_download(f"email-{mail_id}.eml", owned(session, ReceivedMail, mail_id).raw)


@pages.post("/<int:mail_id>/answer")
def answer(mail_id: int) -> Response:
    load_owned(ReceivedMail, mail_id)
    owner = None if request.form.get("by") == "assistant" else current_user()
    address = request.form.get("address", "")
    message = move_to_chat(current_application(), current_business(), mail_id, address, owner)
    with current_application().transaction() as tx:
        audit(tx, "Moved an email to the inbox", chat=message.chat_id)
    return redirect_to("inbox.index", chat_id=message.chat_id)


@pages.post("/dismiss")
def dismiss() -> Response:
    """Dismiss the emails that the page showed, and none that has come since."""
    shown = [each for each in request.form.getlist("mail", int)[:PAGE_SIZE] if 0 < each < 2**31]
    waiting = update(ReceivedMail).filter_by(business_id=current_business().id, settled_at=None)
    with current_application().transaction() as tx:
        dismissing = waiting.where(ReceivedMail.id.in_(shown)).values(settled_at=tx.now)
        if count := len(tx.session.scalars(dismissing.returning(ReceivedMail.id)).all()):
            audit(tx, "Dismissed email", count=count)
    return redirect_to(".index")


@pages.post("/<int:mail_id>/put-back")
def put_back(mail_id: int) -> Response:
    with current_application().transaction() as tx:
        if (mail := owned(tx.session, ReceivedMail, mail_id)).message_id is None:
            mail.settled_at = None
    return back()


@pages.post("/<int:mail_id>/delete")
@owner_only
def delete(mail_id: int) -> Response:
    with current_application().transaction() as tx:
        mail = owned(tx.session, ReceivedMail, mail_id)
        if mail.message_id or not mail.settled_at:
            raise UserError("Only an email that has been dismissed can be deleted.")
        tx.session.delete(mail)
        audit(tx, "Deleted an email")
    return redirect_to(".index", show="dismissed")
