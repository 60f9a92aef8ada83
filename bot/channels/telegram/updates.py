"""The parts of Telegram's updates that we read. Everything else in them is ignored."""

from typing import Annotated, Any

from pydantic import BaseModel, Field

Id = Annotated[int, Field(gt=-(2**63), lt=2**63)]


class Person(BaseModel):
    id: Id = 0
    is_bot: bool = False
    first_name: str = ""
    last_name: str = ""
    language_code: str = ""

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip()


class Room(Person):
    id: Id
    type: str


class File(BaseModel):
    file_id: str
    file_name: str = ""
    mime_type: str = ""
    file_size: int = 0


class Sticker(BaseModel):
    emoji: str = ""


class Location(BaseModel):
    latitude: float
    longitude: float


class Venue(BaseModel):
    title: str = ""
    address: str = ""


class Contact(Person):
    phone_number: str = ""


class Quoted(BaseModel):
    message_id: Id


class Post(BaseModel):
    message_id: Id
    chat: Room
    sender: Person | None = Field(None, alias="from")
    text: str = ""
    caption: str = ""
    reply_to_message: Quoted | None = None
    media_group_id: str = ""
    photo: list[File] = []
    voice: File | None = None
    audio: File | None = None
    video: File | None = None
    video_note: File | None = None
    document: File | None = None
    sticker: Sticker | None = None
    location: Location | None = None
    venue: Venue | None = None
    contact: Contact | None = None
    # Things that a customer can send and we cannot read, as opposed to Telegram's own service messages.
    poll: Any = None
    dice: Any = None
    story: Any = None
    game: Any = None
    checklist: Any = None
    paid_media: Any = None


class Tapped(BaseModel):
    chat: Room


class Tap(BaseModel):
    id: str
    sender: Person = Field(alias="from")
    message: Tapped | None = None
    data: str = ""


class Membership(BaseModel):
    status: str


class MembershipChange(BaseModel):
    chat: Room
    new_chat_member: Membership


class Update(BaseModel):
    update_id: Id
    message: Post | None = None
    edited_message: Post | None = None
    callback_query: Tap | None = None
    my_chat_member: MembershipChange | None = None


WANTED = [name for name in Update.model_fields if name != "update_id"]
