"""Checking a model's words against their sources, for customers and staff alike. See docs/check.md."""

from bot.agent.check.checker import Checked, Checker, Problem, Unverified
from bot.agent.check.verifier import Statement

__all__ = ["Checked", "Checker", "Problem", "Statement", "Unverified"]
