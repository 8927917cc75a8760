"""Stack Exchange's feed and API."""
