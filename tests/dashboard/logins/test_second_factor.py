from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.core.config import Config
from bot.dashboard.access.forms import WRONG_CODES
from bot.startup import open_app
from bot.web import create_app
from business.logins import Login
from tests.dashboard.logins.steps import (
    add_salon,
    open_now,
    recovery_codes_in,
    sign_in,
    turn_on_second_factor,
)
from tests.dashboard.support import PASSWORD, add_login, submit, text_of


def gets_in(flask_app, code):
    client, response = sign_in(flask_app)
    assert (response.location, open_now(client)) == ("/sign-in/code", None)
    submit(client, response.location, code=code)
    return bool(open_now(client))


def test_turning_it_on_needs_the_password_and_a_code_and_ends_other_sessions(flask_app, app, owner, clock):
    elsewhere, _ = sign_in(flask_app)
    submit(owner, "/account/sign-in", "/account/second-factor", current="wrong")
    assert owner.get("/account/second-factor/confirm").location == "/account/sign-in"
    page = submit(owner, "/account/sign-in", "/account/second-factor", current=PASSWORD).location
    assert "code is wrong" in text_of(submit(owner, page, code="１２３４５６"))
    assert elsewhere.get(page).status_code == 303
    assert open_now(sign_in(flask_app)[0])

    next_code, recovery = turn_on_second_factor(owner, clock)
    assert (bool(open_now(owner)), open_now(elsewhere), len(set(recovery))) == (True, None, 10)
    assert "Turned on two-step sign-in" in text_of(owner.get("/team/audit"))
    stored = b"".join(file.read_bytes() for file in app.config.data.glob("frontdesk.db*"))
    secrets = [next_code.totp.secret, recovery[0], recovery[0].replace("-", "")]
    assert not any(secret.encode() in stored for secret in secrets)


def test_a_code_works_once_and_only_around_its_time(flask_app, owner, clock):
    next_code, _ = turn_on_second_factor(owner, clock)
    assert not gets_in(flask_app, next_code.totp.at(clock()))  # the one that turned it on
    stale, _, previous, present = (next_code() for _ in range(4))
    codes = [stale, f"{previous[:3]} {previous[3:]}", present, present, previous]
    assert [gets_in(flask_app, code) for code in codes] == [False, True, True, False, False]


@pytest.mark.on_both_databases
def test_of_two_who_send_one_code_at_once_one_gets_in(flask_app, owner, clock):
    next_code, recovery = turn_on_second_factor(owner, clock)
    for code in (next_code(), recovery[0]):
        with ThreadPoolExecutor(2) as pool:
            assert sorted(pool.map(gets_in, [flask_app] * 2, [code] * 2)) == [False, True]


def test_a_copy_of_the_sent_form_does_not_sign_another_browser_in(flask_app, owner, clock):
    next_code, _ = turn_on_second_factor(owner, clock)
    form = {"code": next_code(), "form_key": "copied"}
    first, second = sign_in(flask_app)[0], sign_in(flask_app)[0]
    for client in (first, second):
        submit(client, "/sign-in/code", **form)
    assert (bool(open_now(first)), open_now(second)) == (True, None)


def test_wrong_codes_are_limited_however_often_the_password_is_given(flask_app, owner, clock):
    next_code, _ = turn_on_second_factor(owner, clock)
    assert not any(gets_in(flask_app, "abcdef") for _ in range(5))
    assert submit(sign_in(flask_app)[0], "/sign-in/code", code=next_code()).status_code == 429
    clock.advance(minutes=16)
    assert gets_in(flask_app, next_code())


def test_the_code_alone_or_too_late_opens_nothing(flask_app, owner, clock):
    next_code, _ = turn_on_second_factor(owner, clock)
    client, _ = sign_in(flask_app)
    page = client.get("/sign-in/code")
    clock.advance(minutes=5)
    assert submit(client, page, code=next_code()).location == "/sign-in"
    assert flask_app.test_client().get("/sign-in/code").location == "/sign-in"


def test_choosing_among_logins_does_not_skip_it(flask_app, app, owner, clock):
    turn_on_second_factor(owner, clock)
    add_login(app, add_salon(app), "owner@example.com")
    client, page = sign_in(flask_app)
    assert submit(client, page, "/sign-in/choose", login=owner.user.login_id).location == "/sign-in/code"
    assert not open_now(client)


def test_a_recovery_code_works_once_until_new_ones_are_made(flask_app, owner, clock):
    next_code, old = turn_on_second_factor(owner, clock)
    assert [gets_in(flask_app, old[0].upper()) for _ in range(2)] == [True, False]
    renew = "/account/second-factor/recovery-codes"
    new = recovery_codes_in(submit(owner, "/account/sign-in", renew, current=PASSWORD, code=next_code()))
    assert [gets_in(flask_app, code) for code in (old[1], new[1])] == [False, True]


def test_without_the_encryption_key_it_says_so_and_recovery_codes_still_work(flask_app, app, owner, clock):
    next_code, recovery = turn_on_second_factor(owner, clock)
    (app.config.data / "encryption.key").unlink()
    client, _ = sign_in(flask_app)
    for _ in range(WRONG_CODES):
        assert "key is missing. Use a recovery" in text_of(submit(client, "/sign-in/code", code=next_code()))
    assert gets_in(flask_app, recovery[0])


def test_a_restored_copy_asks_for_the_key_and_with_it_keeps_the_second_factor_and_the_businesses(
    app, owner, clock, frontdesk, environment, tmp_path
):
    add_salon(app, owner.user)
    next_code, _ = turn_on_second_factor(owner, clock)
    key = (app.config.data / "encryption.key").read_text()
    frontdesk("backup", "all.zip")
    environment["FRONTDESK_DATA"] = str(tmp_path / "copy")
    assert "need the original's encryption key" in frontdesk("restore", "all.zip").err
    assert "Two-step sign-in: The saved secrets cannot be read" in frontdesk("doctor").out

    copy = open_app(Config(environment | {"FRONTDESK_ENCRYPTION_KEY": key}))
    copy.clock = clock
    client, response = sign_in(create_app(copy))
    assert response.location == "/sign-in/code"
    submit(client, response.location, code=next_code())
    assert "Other Salon" in text_of(client.get("/businesses"))
    copy.engine.dispose()


def test_it_moves_to_a_new_key_when_it_is_used(flask_app, app, owner, clock, environment):
    next_code, _ = turn_on_second_factor(owner, clock)
    environment["FRONTDESK_ENCRYPTION_KEY"] = "n" * 32
    assert gets_in(flask_app, next_code())
    (app.config.data / "encryption.key").unlink()
    assert gets_in(flask_app, next_code())


def test_turning_it_off_needs_both_factors(flask_app, app, owner, clock):
    next_code, _ = turn_on_second_factor(owner, clock)
    for current, code in (("wrong", next_code()), (PASSWORD, "")):
        owner.post("/account/second-factor/off", data={"current": current, "code": code})
    with app.read() as session:
        assert session.get_one(Login, owner.user.login_id).totp_secret
    owner.post("/account/second-factor/off", data={"current": PASSWORD, "code": next_code()})
    assert open_now(sign_in(flask_app)[0])


def test_someone_who_lost_both_is_helped_from_the_command_line(flask_app, owner, clock, frontdesk):
    turn_on_second_factor(owner, clock)
    reset = frontdesk("user", "reset", "aurora", "owner@example.com", "--password-stdin", stdin=PASSWORD)
    assert "still needs its second factor" in reset.err
    assert not open_now(sign_in(flask_app)[0])
    assert frontdesk("user", "reset-second-factor", "aurora", "owner@example.com").code == 0
    assert "two-step sign-in" in text_of(sign_in(flask_app)[0].get("/team/audit"))
    again = frontdesk("user", "reset-second-factor", "aurora", "owner@example.com")
    assert (again.code, "has no second factor" in again.err) == (2, True)
