"""Taking in an update, whether it came by webhook or by polling."""

import logging
import re
from dataclasses import replace

from pydantic import ValidationError
from telegram import Bot

from bot.channels.alerts.telegram import divert_staff_message
from bot.channels.delivery.parts import with_quote
from bot.channels.telegram import api
from bot.channels.telegram.rich import blocks_in
from bot.channels.telegram.updates import Media, MembershipChange, Post, Tap, Update
from bot.conversations.chats import chat_at
from bot.conversations.consent import note_blocked, note_unblocked
from bot.conversations.details import Details
from bot.conversations.receive import Incoming, IncomingFile, receive, receive_edit
from bot.core.app import App
from business.businesses import Business
from business.customers import find_address

log = logging.getLogger(__name__)

COMMANDS = ("book", "human", "memory", "help", "start")
_COMMAND = re.compile(rf"/({'|'.join(COMMANDS)})(?:@\w+)?(\s.*)?", re.IGNORECASE | re.DOTALL)


def accept_update(app: App, business: Business, bot: Bot, payload: object) -> None:
    """Store an update. It raises only if the database does, as a refused update blocks those behind it."""
    try:
        update = Update.model_validate(payload)
    except ValidationError:
        log.warning("Ignored a Telegram update that could not be read")
        return
    if update.callback_query:
        _accept_tap(app, business, bot, update.callback_query)
    elif update.my_chat_member:
        _accept_membership(app, business, update.my_chat_member)
    elif (post := update.message or update.edited_message) and post.chat.is_private:
        post.message_id = post.message_id or -update.update_id  # if unreadable: a repeat must still be known
        edited = not update.message
        if post.is_service_message or divert_staff_message(app, business, bot, post, edited=edited):
            return
        incoming = _read(bot, post)
        if incoming and post.replies_to is not None:
            quoted = api.message_key(bot, post.chat.id, post.replies_to)
            ours = f"telegram:{quoted}"
            incoming = with_quote(app, business.id, incoming, external_id=quoted, provider_id=ours)
        if incoming and update.message:
            receive(app, business.id, incoming)
        elif incoming and incoming.text:
            receive_edit(app, business.id, incoming, str(update.update_id))


def _accept_tap(app: App, business: Business, bot: Bot, tap: Tap) -> None:
    api.start(bot.answer_callback_query(tap.id))  # the button spins until then; nothing hangs on the answer
    if tap.chat and not tap.chat.is_private:
        return
    if chat_id := (tap.chat or tap.sender).id:
        incoming = Incoming(
            "telegram",
            str(chat_id),
            f"tap:{tap.id}",
            kind="tap",
            name=tap.sender.name,
            language=tap.sender.language_code,
            details={"payload": tap.data[:64]},
        )
        receive(app, business.id, incoming)


def _accept_membership(app: App, business: Business, membership: MembershipChange) -> None:
    with app.transaction() as tx:
        if address := find_address(tx.session, business, "telegram", str(membership.chat.id)):
            chat = chat_at(tx, tx.session.get_one(Business, business.id), address)
            (note_blocked if membership.status == "kicked" else note_unblocked)(tx, chat)


def _read(bot: Bot, post: Post) -> Incoming | None:
    sender = post.sender or post.chat
    if sender.is_bot:
        return None
    incoming = Incoming(
        "telegram",
        str(post.chat.id),
        api.message_key(bot, post.chat.id, post.message_id),
        text=_plain_command(post.words) or post.caption,
        name=sender.name,
        language=sender.language_code,
    )
    holders = [post, *map(Media.model_validate, blocks_in(post.rich_message))]
    if files := [file for holder in holders if (file := _file(holder))]:
        details = Details(album=post.media_group_id) if post.media_group_id else Details()
        return replace(incoming, kind="media", files=files, details=details)
    if post.sticker:
        return replace(incoming, kind="sticker", details={"display": post.sticker.emoji})
    if post.location:
        place = [post.venue.title, post.venue.address] if post.venue else []
        place.append(f"{post.location.latitude}, {post.location.longitude}")
        return replace(incoming, kind="location", details={"display": " · ".join(filter(None, place))})
    if post.contact:
        card = f"{post.contact.name} {post.contact.phone_number}".strip()
        return replace(incoming, kind="contact", details={"display": card})
    if incoming.text.strip():
        return incoming
    display = Details(display=post.other_words) if post.other_words else Details()
    return replace(incoming, kind="unsupported", text="", details=display)


def _plain_command(text: str) -> str:
    """Normalize a command. Drop the link code after /start, and keep the words after any other."""
    if not (command := _COMMAND.fullmatch(text.strip())):
        return text
    name = command[1].lower()
    return "/start" if name == "start" else f"/{name} {(command[2] or '').strip()}".strip()


def _file(post: Media) -> IncomingFile | None:
    for file, usual_type in (
        (post.photo[-1] if post.photo else None, "image/jpeg"),  # the sizes come smallest first
        (post.voice or post.voice_note, "audio/ogg"),
        (post.audio, "audio/mpeg"),
        (post.video or post.video_note, "video/mp4"),
        (post.document, ""),
        (post.animation, "video/mp4"),
    ):
        if file:
            content_type = file.mime_type or usual_type
            return IncomingFile(content_type, file.file_name, file.file_id, size=file.file_size)
    return None
