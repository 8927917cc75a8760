"""The models database, and the starter model that it begins with."""
