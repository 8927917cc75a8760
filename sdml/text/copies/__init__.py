"""Telling how alike texts are, and finding the like ones among many. Pure."""
