"""Tools from MCP servers. Only `client` imports the `mcp` package, and only if one is set up."""
