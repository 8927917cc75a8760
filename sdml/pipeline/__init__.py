"""The batch jobs: fetch, import, analyze, prepare."""
