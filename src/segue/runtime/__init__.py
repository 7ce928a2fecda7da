"""Turns, gates and routing, for any tool. Start with `queue.take`, which takes one turn."""
