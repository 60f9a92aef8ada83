"""Goes once bot.routines.ratings imports from bot.agent.handoff."""

from bot.agent.handoff import pass_to_staff

__all__ = ["pass_to_staff"]
