"""The staff tools, served over the Model Context Protocol. The SDK is slow to import: do so late."""
