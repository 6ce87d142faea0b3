"""The main window, its menus and its dock area."""
