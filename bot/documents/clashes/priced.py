"""What the settings put a price on: each service, each of its variants, and each class."""

from decimal import Decimal

from business.calendar.prices import price_table
from business.calendar.tables import with_variant
from business.settings.catalog import Service, Variant
from business.settings.schema import Settings


class Priced(Service):
    """Where it has several prices, `price` is the lowest, and counts as a starting price."""

    service_key: str
    variant_key: str
    prices: frozenset[Decimal | None]
    """Every price that it can be booked at."""
    is_adjustable: bool
    """One line of the settings gives its price, so a document's can take its place."""
    usual_price: Decimal | None
    """Where no exception for a person or a weekday applies."""
    shortest: int
    longest: int
    """The minutes that it can be booked for."""


def priced_items(settings: Settings) -> list[Priced]:
    return [_priced(settings, one, variant) for one in settings.offered for variant in (None, *one.variants)]


def _priced(settings: Settings, service: Service, variant: Variant | None) -> Priced:
    terms = [row.terms for row in price_table(settings, service, variant=variant)]
    prices, usual = frozenset(one.price for one in terms), service.terms(variant)
    aliases = service.aliases
    if variant:
        labels = (variant.name, *variant.aliases)
        aliases = [f"{name} {label}" for name in (service.name, *service.aliases) for label in labels]
    return Priced.model_construct(
        name=with_variant(service.name, variant.name if variant else ""),
        id=f"{service.key}/{variant.key}" if variant else service.key,
        aliases=aliases,
        minutes=usual.minutes,
        price=min((price for price in prices if price is not None), default=None),
        price_from=len(prices) > 1 or any(one.price_from for one in terms),
        variants=[] if variant else service.variants,
        service_key=service.key,
        variant_key=variant.key if variant else "",
        prices=prices,
        usual_price=usual.price,
        shortest=min(one.minutes for one in terms),
        longest=max(one.minutes for one in terms),
        is_adjustable=prices == {usual.price} and bool(variant or not service.variants),
    )
