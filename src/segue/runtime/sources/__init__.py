"""Where tools come from: Python files, brainstem files, commands and MCP servers.

Each is a `Source` (see `runtime/tool.py`), and `toolbox.py` finds, opens and closes them.
"""
