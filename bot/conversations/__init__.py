"""Every change to a chat: receive, reply, hand off, claim and resolve. It knows no channel."""
