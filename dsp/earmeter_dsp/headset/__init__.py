"""An earpiece with a microphone on each side of its seal."""
