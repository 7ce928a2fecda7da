"""What a program does with a string."""

from enum import IntEnum, auto


class Use(IntEnum):
    """In rising order of how much other text depends on the string."""

    DOCUMENTATION = auto()
    TRANSLATED = auto()
    UNKNOWN = auto()
    SHOWN = auto()
    """Thrown, returned, printed or rendered."""
    STORED = auto()
    """Put in a list or a variable, which may be compared somewhere else."""
    MACHINE = auto()
    """A name, a path or a query."""
    EQUALLED = auto()
    """Compared as a whole, or used as a key."""
    SOUGHT = auto()
    """Looked for within other text, or expected by a test."""
