import re

import pytest
from PIL import Image

from knowledge.readers.ocr import recognize
from knowledge.readers.pictures import count_pages, picture_of
from tests.knowledge.readers.files import encoded, pdf, photo, refusal, scanned

ROWS = [
    ("Serviço", "Preço", "Custo"),
    ("Coloração e hidratação", "R$ 120,00", "R$ 31,00"),
    ("Depilación de uñas", "", "R$ 4,00"),
    ("Pé e mão", "R$ 45,50", "R$ 9,00"),
]


def cells(text):
    """The space after a currency sign is not always seen."""
    lines = re.sub(r"\$ ?", "$ ", text).splitlines()
    return [tuple(cell.strip() for cell in line.split("|")) for line in lines]


@pytest.mark.parametrize("degrees", [0, -6, 92, 180])
def test_accents_are_read_and_each_price_stays_in_its_row_and_column(degrees):
    text, _ = recognize(picture_of(encoded(photo(*ROWS, degrees=degrees)), 1))
    assert cells(text) == ROWS


def test_a_pdfs_own_text_is_not_recognised_a_second_time(monkeypatch):
    monkeypatch.setattr("knowledge.readers.pictures.LONGEST_SIDE", 1200)

    def page(canvas):
        canvas.drawString(60, 760, "Welcome to the salon")
        scanned(photo(*ROWS))(canvas)

    assert cells(recognize(picture_of(pdf(page), 1, without_text=True))[0]) == ROWS


def test_pictures_are_opened_as_a_viewer_shows_them():
    exif = Image.Exif()
    exif[0x0112] = 6
    assert picture_of(encoded(Image.new("RGB", (30, 10)), exif=exif), 1).size == (10, 30)
    assert picture_of(encoded(Image.new("RGBA", (9, 9)), "PNG"), 1).getpixel((0, 0)) == (255, 255, 255)
    tiff = encoded(Image.new("1", (9, 9)), "TIFF", save_all=True, append_images=[Image.new("1", (5, 5))])
    assert (count_pages(tiff), picture_of(tiff, 2).size) == (2, (5, 5))


def test_a_picture_that_cannot_be_read_says_why():
    assert "damaged" in refusal("a.jpg", b"not a picture")
    assert "JPEG" in refusal("a.heic", b"from a phone")
    assert "limit of 64 megapixels" in refusal("a.png", encoded(Image.new("1", (9000, 8000)), "PNG"))
