"""How a process starts, shares the machine and stops. Nothing here knows of chats."""
