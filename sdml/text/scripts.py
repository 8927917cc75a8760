"""The writing systems that put no spaces between words, so that each character stands alone."""

# Thai and Lao, Myanmar, Khmer, kana, Han.
UNSPACED_RANGES = (0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x3040, 0x30FF), (0x3400, 0x9FFF)
# The same, to put between the brackets of a regular expression.
UNSPACED = "".join(f"{chr(first)}-{chr(last)}" for first, last in UNSPACED_RANGES)
