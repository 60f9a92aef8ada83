"""Every page agrees on which requests still wait for staff."""

import pytest

from tests.bot.staff.office import Office, at
from tests.dashboard.support import signed_in_client, text_of


@pytest.mark.parametrize("page", ["/calendar/waiting", "/cards"])
def test_a_request_is_listed_until_it_ends(app, clock, flask_app, page):
    office = Office(app)
    office.book(at(1, 10), status="requested")
    visitor = signed_in_client(flask_app, office.staff)
    clock.advance(seconds=(at(1, 10, 5) - clock()).total_seconds())
    assert "Maria Silva" in text_of(visitor.get(page))
    clock.advance(hours=2)
    assert "Maria Silva" not in text_of(visitor.get(page))
