"""How the daemon fares, and telling the outside."""
