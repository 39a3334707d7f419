"""All threads, as the window, the command line and the MCP server see them."""
