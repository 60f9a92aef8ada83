"""What operators see: traces by OpenTelemetry, scores in Langfuse, metrics and logs."""
