"""A business's own tools in a chat: what is on offer, the record of each write, and staff's say in it."""
