"""Stack Exchange chat, which has no API: the client does what a browser does."""
