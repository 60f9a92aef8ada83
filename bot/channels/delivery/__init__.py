"""Sending queued messages, and tracking what became of them."""
