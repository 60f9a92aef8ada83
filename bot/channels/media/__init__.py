"""Attachments and voice notes."""
