"""Telling staff that a customer is waiting, by email and on their own Telegram."""
