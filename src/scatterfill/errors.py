"""The one exception that users are meant to see."""


class ScatterfillError(ValueError):
    """Something is wrong with the input or the surroundings; the one-line message names the cause."""
