"""Reading the prices, lengths, hours and contacts that a passage states."""
