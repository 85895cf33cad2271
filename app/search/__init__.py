"""Interactive search: sources, the server and its page."""
