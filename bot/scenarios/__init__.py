"""Tests that an owner can read, write and run: conversations with expectations."""
