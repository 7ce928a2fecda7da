"""`publish` and `submit`, which commit a file to a git remote. `push` does the work for both."""
