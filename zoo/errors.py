"""The one exception that queryzoo raises on purpose."""


class QueryzooError(ValueError):
    """A fault in the user's input. Its message names the cause and the fix."""
