"""The operators, their labels, and the alerts that they were sent."""
