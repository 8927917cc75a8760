"""Links and their hosts: where each leads, who is behind it, and how well known it is. Pure."""
