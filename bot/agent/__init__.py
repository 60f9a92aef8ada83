"""The turn: from the unanswered messages of a chat to a reply, a card or a handoff."""
