"""Tool bars, dialogs and other widgets that show or change the session."""
