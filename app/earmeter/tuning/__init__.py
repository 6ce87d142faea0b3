"""Judging settings against each other, and searching for better ones."""
