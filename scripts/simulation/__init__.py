"""The real daemon, stores and stand-ins on a controlled clock. `simulate_months.py` and the tests use it."""
