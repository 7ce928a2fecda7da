"""Where tools come from: Python files, brainstem files, commands and MCP servers.

Each is a `Source` (see `tool/definition.py`), and `toolbox.py` finds, opens and closes them.
"""
