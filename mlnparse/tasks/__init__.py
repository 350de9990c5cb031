"""The four tasks, each a plug-in with its own settings, features and view."""
