"""Finding the ways in which a text offers to reach someone: links, addresses, phone numbers and handles."""
