"""Files in, passages out. No SQL, no chats."""
