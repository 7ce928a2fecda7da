"""The part of the hook that runs before the runtime is imported. `api/hook.py` has the rest."""
