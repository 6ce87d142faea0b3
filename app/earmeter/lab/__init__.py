"""Studies: simulating data sets, and training mappings on listening scores."""
