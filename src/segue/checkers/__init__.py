"""The accent auditor, and other people's linters, scanners and formatters, as checkers.

Start at `loading`, and then `configured`. A program is described by one of the `presets`, or by its
`settings`. `configuration` finds its folder, `commands` and `program` run it, `writes` watches what
it writes, the `readers` read its output,
`gathering` sorts that by file, and `judging` gives the verdicts.
"""
