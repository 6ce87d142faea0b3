"""Plots that the panels are built from."""
