"""The parts of a post that features look at: its title, body, passages and contacts."""
