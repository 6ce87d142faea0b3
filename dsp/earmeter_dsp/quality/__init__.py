"""The reference-free quality score."""
