"""A recipe for each language."""
