"""The parts of Telegram's updates that we read."""

import logging
from functools import cached_property
from typing import Annotated, Any

from pydantic import (
    AliasPath,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
)

from bot.channels.telegram.rich import plain_text

log = logging.getLogger(__name__)

Id = Annotated[int, Field(gt=-(2**63), lt=2**63)]

# Telegram's own notes in a private chat, by the start of the field's name. Anything else is from the person.
_SERVICE_FIELDS = (
    "message_auto_delete_timer_changed",
    "pinned_message",
    "chat_background_set",
    "write_access_allowed",
    "connected_website",
    "proximity_alert_triggered",
    "forum_topic_",
    "general_forum_topic_",
    "checklist_tasks_done",
    "paid_message_price_changed",
)


class Lenient(BaseModel):
    """A model whose unreadable optional fields take their defaults, so that the message is not lost."""

    @field_validator("*", mode="wrap")
    @classmethod
    def _or_default(cls, value: Any, validate: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
        try:
            return validate(value)
        except ValidationError:
            field = cls.model_fields[info.field_name or ""]
            if field.is_required():
                raise
            log.warning("Could not read %s in a Telegram update", info.field_name)
            return field.get_default()


class Person(Lenient):
    id: Id = 0
    is_bot: bool = False
    first_name: str = ""
    last_name: str = ""
    language_code: str = ""

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip()


class TelegramChat(Person):
    id: Id
    type: str = ""

    @property
    def is_private(self) -> bool:
        return self.type == "private" if self.type else self.id > 0  # a group's id is negative


class File(Lenient):
    file_id: str
    file_name: str = ""
    mime_type: str = ""
    file_size: int = 0


class Sticker(Lenient):
    emoji: str = ""


class Venue(Lenient):
    title: str = ""
    address: str = ""


class Location(Lenient):
    latitude: float
    longitude: float


class SharedContact(Person):
    phone_number: str = ""


class Media(Lenient):
    """The files that a message, or a block of a rich message, can hold."""

    photo: list[File] = []
    voice: File | None = None
    voice_note: File | None = None
    audio: File | None = None
    video: File | None = None
    video_note: File | None = None
    document: File | None = None
    animation: File | None = None


class Post(Media):
    model_config = ConfigDict(extra="allow")

    message_id: Id = 0
    chat: TelegramChat
    sender: Person | None = Field(None, alias="from")
    text: str = ""
    caption: str = ""
    rich_message: Any = None
    replies_to: Id | None = Field(None, validation_alias=AliasPath("reply_to_message", "message_id"))
    media_group_id: str = ""
    sticker: Sticker | None = None
    location: Location | None = None
    venue: Venue | None = None
    contact: SharedContact | None = None

    @cached_property
    def words(self) -> str:
        """What they wrote, whether plain or rich, without a file's caption."""
        return self.text if self.text.strip() else plain_text(self.rich_message)

    @property
    def is_service_message(self) -> bool:
        return any(name.startswith(_SERVICE_FIELDS) for name in self.model_extra or ())

    @property
    def other_words(self) -> str:
        """Whatever text there is in content that we do not know, such as a poll or a checklist."""
        content = [each for each in (self.model_extra or {}).values() if isinstance(each, dict)]
        return plain_text({"blocks": content})


class Tap(Lenient):
    id: str
    sender: Person = Field(alias="from")
    chat: TelegramChat | None = Field(None, validation_alias=AliasPath("message", "chat"))
    data: str = ""


class MembershipChange(Lenient):
    chat: TelegramChat
    status: str = Field(validation_alias=AliasPath("new_chat_member", "status"))


class Update(Lenient):
    update_id: Id
    message: Post | None = None
    edited_message: Post | None = None
    callback_query: Tap | None = None
    my_chat_member: MembershipChange | None = None


WANTED = [name for name in Update.model_fields if name != "update_id"]
