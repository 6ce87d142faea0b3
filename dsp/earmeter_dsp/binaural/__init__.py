"""Two ears: heads, scenes and intelligibility."""
