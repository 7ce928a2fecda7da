"""Three verdicts for any checker. Nothing here knows a language, or which checker spoke.

Start at `checker` for what a checker is, and `finding` for what it returns. `choose` picks the
files, `sweep` has them checked and writes the fixes, `decisions` settles the rest, `kept` and
`memory` carry choices and results over to later turns, and `report` and `contracts` word it all.
"""
