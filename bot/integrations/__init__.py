"""Integrations: a business's own HTTP and MCP tools, the record of each write, and staff's approvals."""
