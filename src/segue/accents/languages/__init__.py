"""A folder for each language. CONTRIBUTING.md shows how to add one."""
