import pytest

from business.customers import Customer, find_customers
from business.errors import UserError
from business.phones import NotAPhone, parse_phone
from tests.business.calendar.salon import Salon


@pytest.mark.parametrize(
    ("typed", "country", "number"),
    [
        ("(212) 555-0101", "US", "+12125550101"),
        ("1 212 555 0101", "US", "+12125550101"),
        ("(11) 98765-4321", "BR", "+5511987654321"),
        ("5511987654321", "BR", "+5511987654321"),
        ("5511987654321", "US", "+5511987654321"),
        ("0034 612 34 56 78", "PT", "+34612345678"),
        ("whatsapp:+34612345678", "US", "+34612345678"),
    ],
)
def test_numbers_are_read_as_staff_type_them(typed, country, number):
    assert parse_phone(typed, country) == number


@pytest.mark.parametrize(
    ("typed", "country"),
    [("555-0101", "US"), ("98765-4321", "BR"), ("5.51199E+12", "BR"), ("call her", "US")],
)
def test_a_number_without_its_area_code_is_not_guessed_at(typed, country):
    with pytest.raises(NotAPhone):
        parse_phone(typed, country)


@pytest.mark.on_both_databases
def test_customers_are_found_by_parts_of_a_name_or_number(app):
    salon = Salon(app)
    salon.customer("João da Conceição", "212 555 0101")
    salon.customer("Ana Joana")
    Salon(app, slug="rival").customer("João Rival", "212 555 0101")

    def found(typed):
        return [customer.name for customer in salon.do(find_customers, typed, limit=9)]

    assert found("joa") == found("") == ["Ana Joana", "João da Conceição"]
    assert found("CONCEICAO jo") == found("(212) 555-01") == found("0101") == ["João da Conceição"]
    assert found("%") == found("_") == []


@pytest.mark.on_both_databases
def test_a_name_is_found_however_it_is_broken_up_and_the_best_matches_come_first(app):
    salon = Salon(app)
    for name in (
        "Seán O’Brien",
        "Pat OʼNeill",
        "Tom Baker",
        "Ann McDonald",
        "Donald Ray",
        "Anne-Marie",
        "🌸",
    ):
        salon.customer(name)

    def found(typed):
        return [customer.name for customer in salon.do(find_customers, typed, limit=9)]

    assert found("O'Brien") == found("obrien") == found("oʼbrien sean") == ["Seán O’Brien"]
    assert found("o'neill") == found("oneill") == ["Pat OʼNeill"]
    assert found("Baker Tom") == found("baker, t") == ["Tom Baker"]
    assert found("donald") == ["Donald Ray", "Ann McDonald"]
    assert found("mc donald") == ["Ann McDonald"]
    assert (found("annemarie"), found("🌸"), found("omba")) == (["Anne-Marie"], ["🌸"], [])


def test_a_known_number_is_not_added_twice(app):
    salon = Salon(app)
    assert salon.customer("Maria", "212 555 0101") == salon.customer("Someone", "+12125550101")
    assert [customer.name for customer in salon.rows(Customer)] == ["Maria"]
    with pytest.raises(UserError, match="name or a phone"):
        salon.customer(" ")
