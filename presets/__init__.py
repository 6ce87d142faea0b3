"""Data that ships with earmeter: metric and rig presets, model weights and demo sounds."""
