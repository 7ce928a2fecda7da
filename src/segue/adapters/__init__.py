"""Puts the gate under the tools of an agent that another framework runs. One module for each.

An adapter turns the framework's call into a `WrappedCall`, and has `gating` take it. A call
that waits pauses the run in the framework's own way; any other gives the model its contract.
"""
