"""Where tools come from: Python files, brainstem files and commands."""
