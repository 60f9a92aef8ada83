"""Format 0020 had a password in each business's row."""

from contextlib import nullcontext
from hashlib import sha256

import pytest
from sqlalchemy import MetaData, select
from werkzeug.security import generate_password_hash

from bot.core.config import Config
from bot.core.database import connect
from bot.core.database.schema import migrating, upgrade
from bot.core.secrets import Secret, generated_secret
from bot.startup import open_app
from bot.web import create_app
from business.businesses import Business
from business.settings.schema import Settings
from business.users import add_user
from tests.conftest import postgres_database
from tests.dashboard.logins.steps import open_now, sign_in
from tests.support import CLINIC, MONDAY


def write_old_rows(connection):
    tables = MetaData()
    tables.reflect(connection, only=["businesses", "users", "ended_sessions", "secrets"])
    hashes = {}
    for number, name in ((3, "first"), (5, "second")):
        settings = Settings.model_validate(CLINIC | {"slug": name, "name": name}).model_dump_json()
        common = {"id": number, "created_at": MONDAY}
        business = {"slug": name, "settings_json": settings, "knowledge_version": 0, "paused": False}
        connection.execute(
            tables.tables["businesses"].insert(), common | business | {"notice": "", "warnings": {}}
        )
        hashes[number] = generate_password_hash(f"{name} password")
        user = {"business_id": number, "email": "same@example.com", "name": "", "role": "owner", "theme": ""}
        connection.execute(tables.tables["users"].insert(), common | user | {"password_hash": hashes[number]})
    ended = {"business_id": 5, "user_id": 5, "session_id": "ended"}
    connection.execute(tables.tables["ended_sessions"].insert(), ended)
    secrets = [{"name": name, "value": name} for name in ("telegram-webhook:5", "mail-ids")]
    connection.execute(tables.tables["secrets"].insert(), secrets)
    return hashes


@pytest.mark.on_both_databases
def test_logins_with_one_address_stay_apart_and_sessions_stay_as_they_were(database, tmp_path):
    with postgres_database() if database == "postgresql" else nullcontext("") as url:
        config = Config({"FRONTDESK_DATA": str(tmp_path / "old"), "DATABASE_URL": url})
        with migrating(engine := connect(config.database_url)) as connection:
            upgrade(connection, "0020")
            hashes = write_old_rows(connection)
        engine.dispose()
        upgraded = open_app(config, migrating=True)
        site = create_app(upgraded)

        for name in ("first", "second"):
            client, response = sign_in(site, "same@example.com", f"{name} password")
            assert (response.location, open_now(client)) == ("/", name)
        for session_id, opened in (("open", "second"), ("ended", None)):
            with (client := site.test_client()).session_transaction() as cookie:
                cookie.update(_user_id=f"5:{sha256(hashes[5].encode()).hexdigest()[:32]}", id=session_id)
            assert open_now(client) == opened
        with upgraded.transaction() as tx:
            first, second = tx.session.scalars(select(Business).order_by(Business.id))
            assert (first.is_first, second.is_first) == (True, False)
            assert (
                add_user(tx.session, first, "new@example.com", "long enough", "staff", tx.now).login_id == 6
            )
            owners = dict(tx.session.execute(select(Secret.value, Secret.business_id)).all())
            assert (owners["telegram-webhook:5"], owners["mail-ids"]) == (5, None)
        assert generated_secret(upgraded, "telegram-webhook", 5) == "telegram-webhook:5"
        upgraded.engine.dispose()
