"""Alerts to the team, by email and on their own Telegram. `team` sends them."""
