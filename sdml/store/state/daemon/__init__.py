"""The daemon's work: its jobs, its status, and the pacing of API calls."""
