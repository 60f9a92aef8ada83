"""The assistant for staff: the agent loop with a login as the caller. Start at `run.py`."""
