import pytest
from lxml import html

from bot.admin.retention import apply_retention
from bot.staff.approvals import propose
from bot.staff.mcp.holders import BadToken, holder_of
from bot.staff.plans.calendar import BlockTimePlan, StaffBookPlan
from bot.staff.plans.faq import FaqPlan
from business.tokens import MOST_TOKENS
from tests.bot.staff.office import at
from tests.dashboard.support import SCRIPT, text_of

WAITING = "waiting for approval."


@pytest.fixture
def card_for(app, business, staff):
    def card_for(name, origin="mcp"):
        plan = StaffBookPlan(new_name=name, services=["cleaning"], people=["ana"], start=at(2, 10))
        return propose(app, business, staff.user, plan, origin, via="Laptop").id

    return card_for


def test_a_card_is_announced_on_every_page_until_it_is_decided(owner, card_for):
    card_for("In the panel", "panel")
    assert WAITING not in text_of(owner.get("/calendar"))
    card = card_for("Rui Lopes")
    assert "1 card is waiting" in text_of(owner.get("/calendar"))
    page = text_of(owner.get("/cards"))
    assert "Rui Lopes" in page and "$90.00" in page and "MCP (Laptop) · Sam Staff" in page
    assert "The customer cannot be told. They have no phone number" in page
    owner.post(f"/cards/{card}/reject")
    page = text_of(owner.get("/cards"))
    assert "Rejected by Olivia Owner" in page and WAITING not in page


def test_a_refusal_is_shown_in_the_users_language(owner, card_for):
    first, second = card_for("Rui"), card_for("Eva")
    asking = SCRIPT | {"Accept-Language": "pt"}
    assert owner.post(f"/cards/{first}/approve", headers=asking).json["status"] == "done"
    refused = owner.post(f"/cards/{second}/approve", headers=asking).json
    assert refused["status"] == "refused" and "<form" not in refused["html"]
    assert "Nada foi alterado" in refused["html"] and "That time is taken" not in refused["html"]


def test_staff_neither_see_nor_decide_an_owners_card(app, business, owner, staff):
    card = propose(app, business, owner.user, FaqPlan(question="Pets?", answer="No."), "mcp").id
    assert "Pets?" in text_of(owner.get("/cards")) and "Pets?" not in text_of(staff.get("/cards"))
    assert [staff.post(f"/cards/{card}/{way}").status_code for way in ("approve", "reject")] == [403, 403]


def test_a_card_lapses_and_is_deleted_a_month_later(app, business, owner, clock, card_for):
    card = card_for("Rui Lopes")
    clock.advance(days=30)
    apply_retention(app, business)
    assert "Nobody approved it in time" in text_of(owner.get(f"/cards/{card}"))
    clock.advance(days=2)
    apply_retention(app, business)
    assert owner.get(f"/cards/{card}").status_code == 404


def test_a_token_is_shown_once_and_only_its_maker_revokes_it_here(app, owner, staff):
    made = staff.post("/account/tokens", data={"name": "Laptop", "read_only": "on"})
    secret = html.fromstring(made.text).get_element_by_id("secret").value
    assert "no-store" in made.headers["Cache-Control"] and "Never used" in made.text
    token = holder_of(app, secret).token
    assert (token.user.id, token.read_only) == (staff.user.id, True)
    page = staff.get("/account").text
    assert "Last used" in page and secret not in page and "Laptop" not in owner.get("/account").text

    assert owner.post(f"/account/tokens/{token.id}/revoke").status_code == 404
    staff.post(f"/account/tokens/{token.id}/revoke")
    with pytest.raises(BadToken):
        holder_of(app, secret)


def test_a_login_has_only_so_many_tokens(staff):
    for _ in range(MOST_TOKENS):
        staff.post("/account/tokens")
    assert f"can have {MOST_TOKENS} tokens" in staff.post("/account/tokens", follow_redirects=True).text


def test_a_whole_day_is_shown_as_a_day(app, business, owner):
    propose(app, business, owner.user, BlockTimePlan(start=at(5, 0), end=at(6, 0)), "mcp")
    assert "Block time for everyone All day Fri Mar 5 " in text_of(owner.get("/cards"))
