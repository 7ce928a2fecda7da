"""Whether a check runs for a commit, with the unstaged changes perhaps set aside."""

import os


def is_staged() -> bool:
    """pre-commit sets the first of these, and git the second for any hook of a commit."""
    return "PRE_COMMIT" in os.environ or "GIT_INDEX_FILE" in os.environ
