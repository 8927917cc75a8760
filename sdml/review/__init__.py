"""The operator's side: verdicts, the page, the terminal and alerts."""
