"""Strict local servers that refuse what the real services refuse."""
