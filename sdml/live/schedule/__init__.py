"""Which API request to make next."""
