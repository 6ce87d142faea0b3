"""Rigs, metrics, models and plug-ins: what they hold, and how they are read and written."""
