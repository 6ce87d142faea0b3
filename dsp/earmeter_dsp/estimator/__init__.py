"""The small causal network that finds speech in one channel, and band SNRs in two."""
