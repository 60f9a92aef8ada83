"""Calling a business's own tools, over HTTP and MCP. Nothing here knows a chat or a database."""
