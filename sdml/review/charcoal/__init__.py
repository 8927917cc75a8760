"""Working with Charcoal through metasmoke: learning from its feedback, and giving back."""
