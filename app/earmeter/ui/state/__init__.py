"""What the window knows: its session, the history of readings and the preferences. No widgets."""
