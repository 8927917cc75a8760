"""The posts that sdml has scanned: writing, finding and counting them."""
