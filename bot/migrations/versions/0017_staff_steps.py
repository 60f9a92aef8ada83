"""The model calls and tool calls of an answer to staff become steps, and its trace can be exported."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"

_NO_COUNTS = {"depth": 0, "offset_milliseconds": 0, "milliseconds": 0, "input_tokens": 0, "output_tokens": 0}


def upgrade() -> None:
    op.add_column("staff_questions", sa.Column("ended_at", sa.DateTime(timezone=True), nullable=True))
    op.execute("UPDATE staff_questions SET ended_at = asked_at WHERE outcome IS NOT NULL")
    op.add_column("steps", sa.Column("at", sa.DateTime(timezone=True), nullable=True))
    op.add_column("steps", sa.Column("purpose", sa.Text(), nullable=True))
    # The metrics counted a step when its turn ended, and must not count it again.
    op.execute(
        "UPDATE steps SET purpose = CASE WHEN kind = 'model' THEN 'reply' END,"
        " at = (SELECT coalesce(ended_at, started_at) FROM turns WHERE turns.id = steps.turn_id)"
    )
    # SQLite reads through a long `detail` to reach the columns after it.
    with op.batch_alter_table("steps", partial_reordering=[("cost", "at", "purpose", "detail")]) as steps:
        steps.alter_column("at", nullable=False)
        steps.create_index("ix_steps_at_business_id", ["at", "business_id"])
        _allow_either_parent(steps, "steps")
    with op.batch_alter_table("exports") as exports:
        _allow_either_parent(exports, "exports")
    _move_staff_steps()
    op.drop_table("staff_calls")


def _allow_either_parent(table: Any, name: str) -> None:
    table.alter_column("turn_id", nullable=True)
    table.add_column(sa.Column("question_id", sa.Integer(), nullable=True))
    table.create_foreign_key(
        f"fk_{name}_question_id", "staff_questions", ["question_id"], ["id"], ondelete="CASCADE"
    )
    table.create_index(f"ix_{name}_question_id", ["question_id"])


def _move_staff_steps() -> None:
    """A call did not name its question. One of an open question was an event too, and the two are joined."""
    connection, tables = op.get_bind(), sa.MetaData()
    steps, events, calls = (
        sa.Table(name, tables, autoload_with=connection) for name in ("steps", "staff_events", "staff_calls")
    )

    def add(row: Any, kind: str, **values: Any) -> None:
        connection.execute(
            steps.insert(), _NO_COUNTS | {"business_id": row.business_id, "at": row.at, "kind": kind} | values
        )

    def of_kind(kind: str) -> Any:
        return connection.execute(events.select().where(events.c.kind == kind).order_by(events.c.id)).all()

    resumable: dict[tuple[Any, ...], list[dict[str, Any]]] = {}
    for event in of_kind("model"):
        kept = event.detail
        counts = (event.business_id, kept["detail"]["model"], kept["input_tokens"], kept["output_tokens"])
        times = {"offset_milliseconds": kept["offset"], "milliseconds": kept["milliseconds"]}
        resumable.setdefault(counts, []).append(
            {"question_id": event.question_id, "detail": kept["detail"], **times}
        )
    for call in connection.execute(calls.select().order_by(calls.c.id)).all():
        events_left = resumable.get((call.business_id, call.model, call.input_tokens, call.output_tokens))
        own = {name: getattr(call, name) for name in ("failed", "input_tokens", "output_tokens", "cost")}
        own |= events_left.pop(0) if events_left else {"detail": {}}
        add(call, "model", name=call.model, purpose="reply", **own)
    for event in of_kind("tool"):
        name = event.detail["name"].replace("\0", "").encode(errors="replace").decode()
        own = {"question_id": event.question_id, "failed": event.detail["refused"], "detail": event.detail}
        add(event, "tool", name=name, **own)
    connection.execute(events.delete().where(events.c.kind.in_(("model", "tool"))))
