"""The measures. Each turns hops of audio into rows, and scores any set of those rows."""
