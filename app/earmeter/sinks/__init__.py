"""Where Readings go, other than the window."""
