"""A conversation with a model, as the ledger holds it. It has no other state.

`state` is the place to start. `branch` holds what the contracts so far permit, `calls` takes one
call of the model's, and `transcript` reads a conversation back.
"""
