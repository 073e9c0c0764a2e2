"""The one exception that users are meant to see."""


class Refusal(Exception):
    """Something we will not or cannot do. The message names the cause and, if any, the remedy."""
