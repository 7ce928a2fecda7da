"""What a tool is, how its arguments are checked, and how its function is run."""
