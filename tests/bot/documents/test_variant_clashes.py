"""A document's prices for variants, exceptions and classes. Model-labelled."""

import pytest

from bot.admin.setup.clash_fixes import adopt_price
from bot.documents.clashes.finder import ClashFinder
from business.businesses import lock_business
from business.settings.schema import Settings
from knowledge.readers import read_file
from tests.studio import STUDIO
from tests.support import CLINIC, add_business


def read(text):
    passages = read_file("list.md", text.encode())
    return ClashFinder(
        Settings.model_validate(CLINIC | STUDIO), [], lambda _: passages, lambda *_: False
    ), passages


@pytest.mark.parametrize(
    "text",
    [
        "- Groom (small dog): $50\n- Groom (large dog): $75",
        "A large dog groom is $75.",
        "A groom is $75 for big breeds.",
        "- Groom, large dog, with Bruno: $95",
        "On Thursdays a massage is $70.",
        "- Massage: from $70",
        "- Reformer: $20\n- Massage: $80",
    ],
)
def test_a_price_that_can_be_booked_is_quoted_as_written(text):
    finder, passages = read(text)
    assert [finder.correct(one) for one in passages] == passages


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("- Groom (small dog): $45", "$50.00"),
        ("- Groom (large dog): $50", "from $75.00"),
        ("## Groom\n- Small dog: $45\n- Large dog: $75", "Small dog: $50.00"),
        ("- Reformer: $18", "$20.00"),
        ("- Massage: $60", "from $70.00"),
        ("- Massage: $70", "from $70.00"),
    ],
)
def test_a_stale_price_gets_that_of_its_own_variant_or_class(text, right):
    finder, passages = read(text)
    assert right in "\n".join(finder.correct(one).text for one in passages)


def test_a_price_of_no_known_variant_is_left_to_the_owner():
    finder, [passage] = read("- Groom: $65")
    [clash] = finder.find(passage)
    assert not clash.certain and clash.price is None


def test_adopting_a_documents_price_changes_only_that_variant_or_class(app):
    business = add_business(app, **STUDIO)
    finder, passages = read("- Groom (small dog): $45\n- Reformer: $18")
    for clash in (clash for one in passages for clash in finder.find(one)):
        with app.transaction() as tx:
            adopt_price(tx, lock_business(tx.session, business.id), clash)
    with app.transaction() as tx:
        settings = lock_business(tx.session, business.id).settings
    groom = settings.service("Groom")
    assert [groom.price, *(one.price for one in groom.variants), settings.classes[0].price] == [
        50,
        45,
        75,
        18,
    ]
