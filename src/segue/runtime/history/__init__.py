"""Acting on the past: undo, replay, compare, pick, prune and move."""
