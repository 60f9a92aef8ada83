"""Format 0008 did not say who had made an invitation, but its audit log does."""

import json
from zipfile import ZipFile

from sqlalchemy import select

from bot.admin.backup import restore_backup
from bot.core.database import connect
from bot.startup import open_app
from business.invitations import Invitation
from tests.bot.channels.test_upgraded_notices import BACKUP, config  # noqa: F401
from tests.formats.test_formats import rows_in_backup


def test_an_upgrade_withdraws_the_invitations_of_former_owners(config, tmp_path):  # noqa: F811
    tables = rows_in_backup(BACKUP)
    user, invitation, entry = (tables[f"{name}.jsonl"][0] for name in ("users", "invitations", "audit_log"))
    makers = {
        901: {"role": "owner"},
        902: {"role": "staff"},
        903: {"role": "owner", "removed_at": entry["at"]},
    }
    for number, standing in makers.items():
        email = f"invited{number}@example.com"
        tables["users.jsonl"].append(user | {"id": number, "email": f"{number}@example.com"} | standing)
        tables["invitations.jsonl"].append(invitation | {"id": number, "email": email, "token_hash": email})
        invited = {"id": number, "user_id": number, "action": "Invited someone", "details": {"email": email}}
        tables["audit_log.jsonl"].append(entry | invited)
    with ZipFile(BACKUP) as old, ZipFile(tmp_path / "backup.zip", "w") as new:
        for name in old.namelist():
            lines = "".join(json.dumps(row) + "\n" for row in tables.get(name, ()))
            new.writestr(name, lines if name in tables else old.read(name))
    restore_backup(engine := connect(config.database_url), tmp_path / "backup.zip")
    engine.dispose()
    app = open_app(config, migrating=True)
    with app.read() as session:
        kept = session.execute(select(Invitation.id, Invitation.invited_by_id).order_by(Invitation.id)).all()
    app.engine.dispose()
    assert kept == [(invitation["id"], None), (901, 901)]
