"""The dashboard's chat page and the terminal chat."""
