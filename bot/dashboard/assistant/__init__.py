"""The assistant's panel, which every page has."""
