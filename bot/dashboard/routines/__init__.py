"""Routines: setting them up, trying them out and reading what they did."""
