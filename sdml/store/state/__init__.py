"""The state database: scanned posts, labels, lists and the daemon's work."""
