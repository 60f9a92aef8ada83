"""Texts that staff send often."""

from sqlalchemy import select
from sqlalchemy.orm import Mapped, Session

from business.businesses import Business
from business.db import Owned


class SavedReply(Owned):
    __tablename__ = "saved_replies"

    title: Mapped[str]
    text: Mapped[str]

    def filled(self, *, customer: str, me: str) -> str:
        """With first names in place of {customer} and {me}. An unknown name leaves no gap behind."""
        text = self.text
        for placeholder, name in (("{customer}", customer), ("{me}", me)):
            if not name.strip():
                text = text.replace(f", {placeholder}", "").replace(f" {placeholder}", "")
            text = text.replace(placeholder, name.strip().partition(" ")[0])
        return text


def saved_replies(session: Session, business: Business) -> list[SavedReply]:
    replies = session.scalars(select(SavedReply).filter_by(business_id=business.id))
    return sorted(replies, key=lambda reply: reply.title.casefold())
