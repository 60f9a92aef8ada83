import pytest

from tests.staff.office import Office


@pytest.fixture
def office(desk):
    return Office(desk)
