"""Work that runs on a schedule, under a permission that an owner gave. Start at `sweep.py`."""
