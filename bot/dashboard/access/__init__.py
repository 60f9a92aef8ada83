"""Signing in, joining, the team, and one's own account."""
