"""business.toml: its schema, and reading and writing it."""
