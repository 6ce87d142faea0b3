"""The front end, and the live monitor that turns blocks of audio into readings."""
