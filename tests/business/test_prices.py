from decimal import Decimal

import pytest
from pydantic import ValidationError

from business.settings.schema import Service


def priced(price):
    return Service.model_validate({"name": "Cut", "minutes": 30, "Price": price, "price_from": False})


@pytest.mark.parametrize(
    "typed", ["15", "$15.00", "R$ 15,00", "15 €", "15 usd", "US$15", "15 kr", "15,-", 15]
)
def test_an_amount_with_a_currency_is_a_fixed_price(typed):
    assert (priced(typed).price, priced(typed).price_from) == (Decimal(15), False)


@pytest.mark.parametrize("typed", ["15+", "$15 +", "15,00 €+", "15+ EUR"])
def test_a_plus_makes_it_a_starting_price(typed):
    assert (priced(typed).price, priced(typed).price_from) == (Decimal(15), True)


@pytest.mark.parametrize(
    "typed",
    [
        *(
            "from 15",
            "a partir de 15",
            "desde 15",
            "de $15",
            "15 up",
            "min 15",
            "até 15",
            "~15",
            ">15",
            "+15",
        ),
        *("15-20", "15–20", "15-", "15/20", "15 a 20", "15 20", "15+5", "15k", "15/h", "15%", "15*", "-15"),
    ],
)
def test_anything_else_beside_the_amount_is_refused(typed):
    with pytest.raises(ValidationError, match="is not a price"):
        priced(typed)
