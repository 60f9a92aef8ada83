"""Photos and scanned pages, as pictures to show to the owner and to recognise text in."""

import io
from collections.abc import Iterator
from contextlib import closing, contextmanager
from threading import Lock

import pypdfium2
from PIL import Image, ImageOps
from pypdfium2.raw import FPDF_PAGEOBJ_TEXT

from knowledge.readers.limits import MAX_PIXELS, Refusal, check_scans

LONGEST_SIDE = 2000
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF")
_pdfium = Lock()
"""PDFium may be used by one thread at a time."""


def count_pages(data: bytes) -> int:
    """The number of pages in a picture file. Only a TIFF, as scanners write, has more than one."""
    with _open(data) as image:
        count = int(getattr(image, "n_frames", 1)) if image.format == "TIFF" else 1
    check_scans(count)
    return count


def picture_of(data: bytes, page: int, *, without_text: bool = False) -> Image.Image:
    """A page of a PDF or a picture file, upright and on white. `without_text` hides a PDF's own words."""
    if b"%PDF-" in data[:1024]:
        return _rendered(data, page, without_text)
    with _open(data, page) as image:
        image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
        upright = ImageOps.exif_transpose(image).convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright).convert("RGB")


def as_jpeg(picture: Image.Image) -> bytes:
    picture.save(out := io.BytesIO(), "JPEG", quality=70)
    return out.getvalue()


@contextmanager
def _open(data: bytes, page: int = 1) -> Iterator[Image.Image]:
    too_large = Refusal(f"it is over the limit of {MAX_PIXELS // 10**6} megapixels. Save a smaller copy.")
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            image.seek(page - 1)
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            yield image
    except Image.DecompressionBombError:
        raise too_large from None


def _rendered(data: bytes, number: int, without_text: bool) -> Image.Image:
    with _pdfium, closing(pypdfium2.PdfDocument(data)) as pdf:
        page = pdf[number - 1]
        if without_text:
            for words in list(page.get_objects([FPDF_PAGEOBJ_TEXT], max_depth=1)):
                page.remove_obj(words)
                words.close()
        with closing(page.render(scale=LONGEST_SIDE / max(page.get_size()))) as bitmap:
            picture: Image.Image = bitmap.to_pil().convert("RGB")
        return picture
