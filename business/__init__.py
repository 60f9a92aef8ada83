"""The business's own records and rules. No chats, no models."""
