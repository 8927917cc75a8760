"""What sdml has heard from Charcoal, and what it has said in return."""
