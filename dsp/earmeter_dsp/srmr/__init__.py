"""The SRMR family: gammatone envelopes, their modulation energy, and the ratio."""
