"""Acting on the past: undo, replay, compare, pick and prune."""
