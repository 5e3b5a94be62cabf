"""Tools from MCP servers. Only `link` imports the `mcp` package, and only if one is set up."""
