"""The memory of judged posts. Pure."""
