"""Loopback stand-ins for the live services."""
