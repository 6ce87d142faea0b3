"""Signal processing for earmeter: arrays in, arrays out, and no files, threads or clock."""
