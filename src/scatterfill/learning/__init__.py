"""Networks and their training. Only `model` and `compact` can be imported without torch."""
