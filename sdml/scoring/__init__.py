"""Scoring other people's posts: what `sdml score`, `sdml.Detector` and the HTTP route share."""
