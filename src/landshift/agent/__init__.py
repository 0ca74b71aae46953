"""Questions about a map: typed tools, the planners that call them, and MCP."""
