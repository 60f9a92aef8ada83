"""The actions that wait for a yes: their cards, and what a yes or a no then does."""
