"""The changes that staff can approve, each pinned down to ids and exact times."""

from bot.staff.execution import StaffPlan
from bot.staff.plans import absences, calendar, faq, messages

# Stored cards name these keys, so a key is never renamed.
PLANS: dict[str, type[StaffPlan]] = {
    "book": calendar.Book,
    "move": calendar.Move,
    "cancel": calendar.Cancel,
    "approve_request": calendar.ApproveRequest,
    "no_show": calendar.MarkNoShow,
    "block": calendar.BlockTime,
    "unblock": calendar.UnblockTime,
    "absence": absences.ReportAbsence,
    "message": messages.MessageCustomer,
    "resolve": messages.Resolve,
    "add_answer": faq.AddAnswer,
}
