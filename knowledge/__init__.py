"""Reading documents into passages, and searching them. It knows no SQL and no chats."""

import os

# ONNX Runtime reports its use to Microsoft, unless this is set before any module here imports it.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
