"""A person's absence: block their time, and offer each of their customers something else.

`plan_absence` works it out and changes nothing. `carry_out_absence` does what was approved.
"""

from bot.appointments.absences.fitting import Slot
from bot.appointments.absences.offering import carry_out_absence
from bot.appointments.absences.planning import AbsencePlan, Offer, Wish, plan_absence
from bot.appointments.absences.progress import Standing, standings

__all__ = [
    "AbsencePlan",
    "Offer",
    "Slot",
    "Standing",
    "Wish",
    "carry_out_absence",
    "plan_absence",
    "standings",
]
