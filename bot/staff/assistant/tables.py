"""Moved to bot.staff.questions. This goes once its last importers follow."""

from bot.staff.questions import Outcome, StaffEvent, StaffQuestion

__all__ = ["Outcome", "StaffEvent", "StaffQuestion"]
