"""What the assistant knows, and what it does not know yet."""
