import pytest

from knowledge.own_name import without_name


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("ACORN GUEST HOUSE", "Is the acorn guest house quiet?", "Is you quiet?"),
        ("Acorn Guest House", "Can I park at Acron?", "Can I park at you?"),
        ("Café São João", "O cafe sao joao abre hoje?", "O you abre hoje?"),
        ("Bike Repair Lisbon", "How much is a bike repair?", "How much is a bike repair?"),
        ("Pizza Palace", "Pizza to go?", "Pizza to go?"),
        ("&", "Is there parking?", "Is there parking?"),
    ],
)
def test_the_business_name_is_replaced_only_where_it_is_a_name(name, text, expected):
    assert without_name(text, name) == expected
