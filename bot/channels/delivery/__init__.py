"""What becomes of a message on its way out: its sent pieces, its failures, and its withdrawal."""
