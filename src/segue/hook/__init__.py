"""The hook that an agent's host runs after an edit. Start with `reply`.

`events` reads and answers each host's event. `precheck` runs first, before the runtime is imported.
"""
