"""A customer's photos, as a model is sent them."""

from datetime import timedelta
from io import BytesIO

from PIL import Image as Pillow
from PIL import ImageOps
from sqlalchemy import select

from bot.agent.turn import Turn
from bot.conversations.files import Attachment
from bot.llm.messages import IMAGE_SIDE, Image

MOST_PHOTOS = 3
RECENT = timedelta(hours=1)
MOST_PIXELS = 60_000_000
FORMATS = ("JPEG", "PNG", "WEBP", "GIF")


def photos_of(turn: Turn) -> list[Image]:
    """Those of this message or, as the question often follows the photo, of the one just before it."""
    before = [one for one in turn.earlier if one.direction == "in" and turn.messages[0].at - one.at < RECENT]
    for messages in (turn.messages, before[-1:]):
        if ids := [message.id for message in messages if message.kind == "media"]:
            wanted = select(Attachment.data).where(
                Attachment.message_id.in_(ids),
                Attachment.content_type.startswith("image/"),
                Attachment.size > 0,
            )
            with turn.app.read() as session:
                files = session.scalars(wanted.order_by(Attachment.id).limit(MOST_PHOTOS)).all()
            return [image for data in files if data and (image := _scaled_down(data))]
    return []


def _scaled_down(data: bytes) -> Image | None:
    """A small JPEG without the camera's metadata, such as where it was taken. None if it is no picture."""
    try:
        with Pillow.open(BytesIO(data), formats=FORMATS) as picture:
            if picture.width * picture.height > MOST_PIXELS:
                return None
            picture.thumbnail((IMAGE_SIDE, IMAGE_SIDE))
            ImageOps.exif_transpose(picture).convert("RGB").save(
                jpeg := BytesIO(), "JPEG", quality=85, comment=b""
            )
    except (OSError, ValueError, SyntaxError, Pillow.DecompressionBombError):
        return None
    return Image(jpeg.getvalue())
