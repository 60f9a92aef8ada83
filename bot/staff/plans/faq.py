"""The plan that teaches the assistant an answer."""

from typing import ClassVar

from bot.conversations.handoffs import Handoff
from bot.documents.faq import add_answer, typed_answer
from bot.documents.learn import close_gap_of
from bot.staff.callers import StaffRefusal
from bot.staff.execution import Acting, StaffPlan
from bot.staff.previews import Effect, Fact
from business.audit import record
from business.db import find_owned
from business.users import Role


class FaqPlan(StaffPlan):
    role: ClassVar[Role] = "owner"

    question: str
    answer: str
    handoff_id: int | None = None
    """One time that it went unanswered."""

    def execute(self, acting: Acting) -> list[Effect]:
        tx, business, answer = acting.tx, acting.business, typed_answer(self.question, self.answer)
        add_answer(tx, business, answer)
        if self.handoff_id:
            handoff = find_owned(acting.session, Handoff, business.id, self.handoff_id)
            if not handoff or handoff.reason != "answer_not_found":
                raise StaffRefusal("There is no such unanswered question.")
            close_gap_of(tx, handoff, self.question)
        record(acting.session, business.id, acting.user, tx.now, "Taught the assistant an answer")
        facts = (Fact("Question", "\n".join(answer.questions)), Fact("Answer", answer.text))
        return [Effect("Give this answer to every customer who asks", facts)]
