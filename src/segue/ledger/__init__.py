"""The record of every turn, in SQLite or PostgreSQL. Start with `records`, then `store`."""
