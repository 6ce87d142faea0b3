"""Scores for whole recordings."""
