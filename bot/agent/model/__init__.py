"""The responder that uses a language model: its prompt, its loop and its budgets."""
