"""Other people's linters, scanners and formatters, as checkers. Start at `configured`.

Each way to bring one has a module: `ruff`, `eslint`, `sarif`, `rewrite` and `python`. They share
`settings`, `program` to run a command, `scratch` for the copy that it sees, and `secrets`.
"""
