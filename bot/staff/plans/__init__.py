"""The changes that staff can approve, each pinned down to ids and exact times."""

from bot.staff.execution import StaffPlan
from bot.staff.plans import absences, calendar, faq, messages

# Stored approvals name these keys, so a key is never renamed.
PLANS: dict[str, type[StaffPlan]] = {
    "book": calendar.StaffBookPlan,
    "move": calendar.StaffMovePlan,
    "cancel": calendar.StaffCancelPlan,
    "approve_request": calendar.ApproveRequestPlan,
    "no_show": calendar.NoShowPlan,
    "block": calendar.BlockTimePlan,
    "unblock": calendar.UnblockTimePlan,
    "absence": absences.AbsenceReportPlan,
    "message": messages.MessagePlan,
    "resolve": messages.ResolvePlan,
    "add_answer": faq.FaqPlan,
}
