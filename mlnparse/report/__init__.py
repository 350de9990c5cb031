"""Terminal and HTML views of parsed documents."""
