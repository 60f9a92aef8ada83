"""Reading documents into passages, and searching them. It knows no SQL and no chats."""
