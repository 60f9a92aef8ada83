import pytest

from bot.admin.logins import remove_access
from business.tokens import Token, find_token
from business.users import User, add_user
from tests.bot.staff.office import Office
from tests.support import add_business


@pytest.fixture
def office(app):
    return Office(app)


def works(app, secret):
    with app.read() as session:
        return find_token(session, secret) is not None


@pytest.mark.on_both_databases
def test_a_token_is_printed_alone_stored_as_a_hash_listed_and_revoked(frontdesk, office, app):
    made = frontdesk("token", "add", "aurora", "Staff@example.com", "--read-only", "--name", "My\tlaptop")
    [secret] = made.out.splitlines()
    [token] = office.rows(Token)
    assert works(app, secret) and secret[4:-4] not in str(vars(token)) + made.err
    listed = frontdesk("token", "list", "aurora").out
    assert listed == f"{token.id}\tstaff@example.com\tread-only\tnever\t{secret[-4:]}\tMy laptop\n"

    add_business(app, slug="other")
    assert frontdesk("token", "revoke", "other", token.id).code == 2 and works(app, secret)
    assert frontdesk("token", "revoke", "aurora", token.id).code == 0 and not works(app, secret)
    leaked = office.token(office.owner)
    assert frontdesk("token", "revoke", "aurora", leaked).code == 0 and not works(app, leaked)


def test_tokens_die_with_the_login_and_with_a_reset_of_its_password(frontdesk, office, app):
    staffs, owners = office.token(office.staff), office.token(office.owner)
    with app.transaction() as tx:
        remove_access(tx, tx.session.get(User, office.staff.id))
        add_user(tx.session, office.business, office.staff.email, "a new password", "staff", tx.now)
    assert (works(app, staffs), works(app, owners)) == (False, True)
    frontdesk("user", "reset", "aurora", office.owner.email, "--password-stdin", stdin="a new password")
    assert not works(app, owners)


@pytest.mark.parametrize(
    ("arguments", "token", "reason"),
    [
        (["token", "add", "aurora", "nobody@example.com"], "", "has no login"),
        (["token", "revoke", "aurora", "9" * 30], "", "no such token"),
        (["mcp"], "", "FRONTDESK_TOKEN is not set"),
        (["mcp"], "fdk_wrong", "unknown or has been revoked"),
        (["mcp", "--port", "9000"], "", "need --http"),
        (["mcp", "--http", "--allow-host", "https://desk.example.com"], "", "not a host name"),
    ],
)
def test_a_mistake_names_its_cause_and_prints_nothing(
    frontdesk, office, environment, arguments, token, reason
):
    environment["FRONTDESK_TOKEN"] = token
    outcome = frontdesk(*arguments)
    assert (outcome.code, outcome.out) == (2, "") and reason in outcome.err
