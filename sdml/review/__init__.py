"""The operator's side: labels, the page, the terminal and alerts."""
