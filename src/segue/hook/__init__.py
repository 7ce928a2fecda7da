"""The hook that an agent's host runs. Start with `reply`.

`events` reads and answers each host's event. `precheck` runs first, before the runtime is imported.
With `--checks`, `loop` runs the project's checkers, against what `session` has saved.
"""
