"""Finding where the documents contradict the settings."""
