"""Filling the corpus from metasmoke and the Stack Exchange API."""
