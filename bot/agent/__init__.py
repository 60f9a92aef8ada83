"""The customer's turn: from a chat's unanswered messages to one reply. Start with `run`."""
