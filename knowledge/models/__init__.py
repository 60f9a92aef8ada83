"""Loading and running the embedding models."""
