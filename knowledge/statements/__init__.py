"""Reading the prices, hours and contacts that a passage states."""
