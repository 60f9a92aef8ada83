"""Language models behind one vendor-neutral message type."""
