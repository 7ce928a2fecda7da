"""The files of a turn: what it may reach, what it read and wrote, and whether that still holds."""
