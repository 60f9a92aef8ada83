"""Every change to a chat: receive, reply, hand off, claim, resolve, deliver."""
