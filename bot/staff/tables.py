"""The tables of approvals. Users and stored names know an approval as a "card"."""

from dataclasses import replace
from datetime import datetime
from typing import Any, Literal

from pydantic import TypeAdapter
from sqlalchemy import ForeignKey, Index, String
from sqlalchemy.orm import Mapped, mapped_column, relationship

from bot.staff.previews import Effect
from business.db import Owned
from business.errors import UserError
from business.users import Role, User

Origin = Literal["panel", "mcp", "routine"]
Status = Literal[
    "pending",
    "done",
    "rejected",  # by a person
    "refused",  # approved, but the rules said no
    "expired",  # never stored: see `status_at`
]
EFFECT = TypeAdapter(Effect)


class ApprovalLine(Owned):
    """One effect of a preview. It has its own row, to be exported and erased with its customer."""

    __tablename__ = "staff_card_lines"

    card_id: Mapped[int] = mapped_column(ForeignKey("staff_cards.id", ondelete="CASCADE"), index=True)
    customer_id: Mapped[int | None] = mapped_column(
        ForeignKey("customers.id", ondelete="CASCADE"), index=True
    )
    shown: Mapped[dict[str, Any]]


class Approval(Owned):
    __tablename__ = "staff_cards"
    # SQLite must not use an id twice, or a page left open could approve a plan that it never showed.
    __table_args__ = (Index(None, "business_id", "status", "expires_at"), {"sqlite_autoincrement": True})

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    """In whose name it was proposed."""
    origin: Mapped[Origin] = mapped_column(String(16))
    via: Mapped[str]
    """The name of the token or routine, if any."""
    role: Mapped[Role] = mapped_column(String(16))
    """The least that is needed to see it and to decide it."""
    customer_id: Mapped[int | None] = mapped_column(
        ForeignKey("customers.id", ondelete="CASCADE"), index=True
    )
    """Set if it concerns exactly one. A plan about several holds only their ids."""
    kind: Mapped[str]
    arguments: Mapped[dict[str, Any]]
    status: Mapped[Status] = mapped_column(String(16))
    refusal: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """The reason's "template" and "values", so that it can be translated."""
    created_at: Mapped[datetime]
    expires_at: Mapped[datetime]
    decided_at: Mapped[datetime | None]
    decided_by_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))

    user: Mapped[User] = relationship(foreign_keys=[user_id], lazy="selectin")
    decided_by: Mapped[User | None] = relationship(foreign_keys=[decided_by_id], lazy="selectin")
    lines: Mapped[list[ApprovalLine]] = relationship(
        order_by=ApprovalLine.id, cascade="all, delete-orphan", passive_deletes=True, lazy="selectin"
    )

    @property
    def preview(self) -> list[Effect]:
        return [
            replace(EFFECT.validate_python(line.shown), customer_id=line.customer_id) for line in self.lines
        ]

    @property
    def error(self) -> UserError:
        """Why it was refused."""
        return UserError(self.refusal.get("template", ""), **self.refusal.get("values", {}))

    @property
    def reason(self) -> str:
        return str(self.error)

    def status_at(self, now: datetime) -> Status:
        return "expired" if self.status == "pending" and now >= self.expires_at else self.status

    def outcome_at(self, now: datetime) -> str:
        """The outcome as a sentence in English, for a model's history or an MCP client."""
        who = self.decided_by.label if self.decided_by else ""
        is_held = any(line.sending and line.sending.manner == "held" for line in self.preview)
        held = " But WhatsApp held a message, so do not say that its customer was told: staff should ring."
        return {
            "pending": "It waits for a person to approve it in the dashboard. Nothing has changed yet.",
            "done": f"{who} approved it, and it was done as previewed.{held if is_held else ''}",
            "rejected": f"{who} rejected it. Nothing was changed or sent.",
            "refused": f"{who} approved it, but it was refused. Nothing was changed or sent. {self.reason}",
            "expired": "Nobody approved it in time. Nothing was changed or sent.",
        }[self.status_at(now)]
