"""Enhancers for an in-ear microphone, and the chain that runs them."""
