"""The window, one file for each panel."""
