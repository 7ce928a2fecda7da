"""The MCP front. `server` speaks the protocol, and `catalog` lists what is served."""
