"""Creating a business and changing its settings."""
