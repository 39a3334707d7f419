"""What leaves Backscroll: JSON, exports, reports and the MCP server, and the mask over them."""
