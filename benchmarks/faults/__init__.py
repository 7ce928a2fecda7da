"""The fault run. `plan` is the work, `rounds` kills its processes, and `judge` finds fault."""
