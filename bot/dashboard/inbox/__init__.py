"""The inbox: the queue, the conversation and what staff do to it."""
