"""Who is at work: the named operators, and how each person proves their name."""
