"""The first run: creating a business, and its checklist."""
