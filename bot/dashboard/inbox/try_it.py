"""The try-it page: a customer's phone on the `web` channel, beside the inbox that staff would see."""

import secrets
from dataclasses import replace
from typing import Any

from flask import Blueprint, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from sqlalchemy import func, select
from sqlalchemy.orm import Session, selectinload

from bot.conversations.chats import TEST_CHANNEL, Chat
from bot.conversations.messages import Message, unanswered
from bot.conversations.receive import Incoming, receive
from bot.dashboard.context import current_application, current_business, current_user
from bot.dashboard.inbox.actions import typed_text
from bot.dashboard.inbox.queue import Filter, list_regions
from bot.dashboard.inbox.thread import composer, depth, thread_regions
from bot.dashboard.live import Regions, answer_poll, draw
from bot.dashboard.responses import done, redirect_to
from business.calendar.trials import TEST_PREFIX
from business.customers import Address, find_address

pages = Blueprint("trying", __name__)

MESSAGES_SHOWN = 80


@pages.get("/try")
def index() -> str:
    with current_application().read() as database:
        chat_id = _chat_id(database)
        return render_template(
            "inbox/try.html",
            regions=draw(*_regions(database, chat_id)),
            live_url=url_for(".poll", depth=depth()),
            suggestions=_suggestions(),
            **(composer(database, database.get_one(Chat, chat_id)) if chat_id else {}),
        )


@pages.get("/live/try")
def poll() -> dict[str, Any]:
    with current_application().read() as database:
        return answer_poll(database, _regions(database, _chat_id(database)))


@pages.post("/try/say")
def say() -> ResponseReturnValue:
    # The address never comes from the request, so nobody can speak as another customer.
    with current_application().read() as database:
        address = session["test_address"] = _address(database) or _new_address()
    incoming = Incoming(TEST_CHANNEL, address, secrets.token_hex(), name=_next_name())
    if payload := request.form.get("payload"):
        incoming = replace(incoming, kind="tap", details={"payload": payload[:64]})
    else:
        incoming = replace(incoming, text=typed_text())
    receive(current_application(), current_business().id, incoming)
    return done()


@pages.post("/try/new")
def new_customer() -> ResponseReturnValue:
    session["test_address"] = _new_address()
    return redirect_to(".index")


def _own_prefix() -> str:
    return f"{TEST_PREFIX}{current_user().id}-"


def _new_address() -> str:
    return _own_prefix() + secrets.token_hex(6)


def _address(database: Session) -> str:
    """This browser's test customer or, after a new sign-in or a restart, the user's latest."""
    own = select(Address.address).filter_by(business_id=current_business().id, channel=TEST_CHANNEL)
    latest = own.where(Address.address.startswith(_own_prefix())).order_by(Address.id.desc()).limit(1)
    return session.get("test_address") or database.scalar(latest) or ""


def _next_name() -> str:
    """The name that a new test customer would get."""
    with current_application().read() as database:
        earlier = select(func.count(Address.id)).filter_by(
            business_id=current_business().id, channel=TEST_CHANNEL
        )
        return str(_("Test Customer %(number)s", number=database.scalars(earlier).one() + 1))


def _chat_id(database: Session) -> int | None:
    address = find_address(database, current_business(), TEST_CHANNEL, _address(database))
    return database.scalar(select(Chat.id).filter_by(address_id=address.id)) if address else None


def _regions(database: Session, chat_id: int | None) -> list[Regions]:
    thread = [thread_regions(database, chat_id, with_customer=False)] if chat_id else []
    chats = replace(list_regions(database, Filter(view="all"), chat_id), names=("chats",))
    is_thinking = bool(chat_id and unanswered(database, chat_id))

    def load_phone() -> dict[str, Any]:
        said = select(Message).where(Message.chat_id == chat_id, Message.direction != "internal")
        latest = said.order_by(Message.id.desc()).limit(MESSAGES_SHOWN)
        return {
            "messages": database.scalars(latest.options(selectinload(Message.attachments))).all()[::-1],
            "is_thinking": is_thinking,
        }

    phone = Regions(("phone",), (is_thinking, [each.version for each in thread]), load_phone)
    return [phone, chats, *thread]


def _suggestions() -> list[str]:
    settings = current_business().settings
    if current_application().config.flag("FRONTDESK_DEMO"):
        return [
            _("Is there parking nearby?"),
            _("Book a cleaning next Tuesday morning"),
            _("How much is whitening?"),
            _("Which insurance do you take?"),
            _("I want to talk to a person"),
        ]
    suggestions = [_("When are you open?")]
    if priced := [service for service in settings.offered if service.price is not None]:
        suggestions.append(_("How much is %(service)s?", service=priced[-1].name))
    bookable = [service for service in settings.offered if service.access != "staff"]
    if bookable and settings.takes_bookings and settings.assistant.mode != "answers":
        suggestions.append(_("I'd like to book %(service)s", service=bookable[0].name))
    return [*suggestions, _("I want to talk to a person")]
