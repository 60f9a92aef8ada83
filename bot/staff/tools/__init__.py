"""The staff tools, by subject. `bot.staff.registry` lists them."""
