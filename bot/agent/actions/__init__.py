"""What buttons, confirmations and handoffs do."""
