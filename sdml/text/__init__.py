"""From HTML to fields to tokens. Pure."""
