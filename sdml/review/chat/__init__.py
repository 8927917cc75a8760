"""sdml in a Stack Exchange chat room."""
