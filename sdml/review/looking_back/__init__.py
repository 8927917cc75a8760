"""Bringing stored posts into the queue when a label, a list entry or a wave casts new light on them."""
