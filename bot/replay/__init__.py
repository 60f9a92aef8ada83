"""Running scripted conversations, and an owner's tests, through the real turn. Nothing is sent."""
