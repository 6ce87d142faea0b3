"""Where audio comes from: each source yields Blocks."""
