"""The MCP front. Start with `server`, which speaks the protocol.

`commands` lists the runtime's own requests that are served beside the tools of `catalog`, and
`results` gives tools and contracts the protocol's forms. `roots` asks the client for its roots.
"""
