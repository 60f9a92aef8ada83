"""Durable work. The only code that imports the workflow engine."""
