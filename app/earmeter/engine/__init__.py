"""Blocks in, Readings out."""
