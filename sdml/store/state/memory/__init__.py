"""What the memory of judged posts keeps, and the recent posts that it looks back over."""
