"""Conversations, and everything that runs."""
