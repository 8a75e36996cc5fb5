"""The MCP front: `crossagent serve`. Only this package imports `mcp`, which takes a second to load."""
