"""Documents built in memory, as the programs that owners use would save them."""

import io
import zipfile
from pathlib import Path

import pytest
import reportlab
from openpyxl import Workbook
from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from knowledge.readers import UnreadableFile, read_file


def read(name, content):
    return read_file(name, content.encode() if isinstance(content, str) else content)


def texts(name, content):
    return [passage.text for passage in read(name, content)]


def entries(name, content):
    return [(passage.questions, passage.text) for passage in read(name, content) if passage.questions]


def refusal(name, content):
    with pytest.raises(UnreadableFile) as caught:
        read(name, content)
    assert str(caught.value).startswith(f"{name}: ")
    return str(caught.value)


def saved(document):
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def workbook(*rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    return book


def repacked(data, member, change):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == member else old.read(name))
    return buffer.getvalue()


def pdf(*pages, **options):
    """Each page is a function that draws it, or a list of (x, y, text) with an optional font and size."""
    buffer = io.BytesIO()
    canvas = Canvas(buffer, pagesize=(600, 800), **options)
    for page in pages:
        if callable(page):
            page(canvas)
        else:
            for x, y, text, *font in page:
                canvas.setFont(*font or ("Helvetica", 11))
                canvas.drawString(x, 800 - y, text)
        canvas.showPage()
    canvas.save()
    return buffer.getvalue()


def column(x, y, *lines):
    return [(x, y + 14 * at, line) for at, line in enumerate(lines)]


def picture(canvas):
    canvas.drawImage(ImageReader(Image.new("L", (10, 10))), 0, 0, 600, 800)


def photo(*rows, degrees=0):
    """A sheet of paper with these rows of cells, turned as in a photo."""
    # The recogniser enlarges a picture until its shorter side has 736 pixels, so a strip would take longer.
    sheet = Image.new("RGB", (1100, 736), "white")
    font = ImageFont.truetype(Path(reportlab.__file__).parent / "fonts" / "Vera.ttf", 28)
    for number, cells in enumerate(rows):
        for left, cell in zip((60, 620, 860), cells, strict=False):
            ImageDraw.Draw(sheet).text((left, 60 + 56 * number), cell, "black", font)
    return sheet.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white")


def encoded(image, kind="JPEG", **options):
    image.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


def scanned(image):
    """A page for `pdf` that is this picture."""
    return lambda canvas: canvas.drawImage(ImageReader(image), 0, 100, 600, 600 * image.height / image.width)
