"""Simulated headsets that are as untidy as real ones."""
