"""The business's settings, as forms."""
