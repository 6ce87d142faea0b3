"""The small causal networks that estimate band SNRs from two ears alone."""
