"""Turning what happens in the calendar into messages."""
