"""The one policy for waiting between tries."""


def backoff_s(failures: int, *, longest_s: float) -> float:
    """The wait after so many failures in a row: a quarter second, doubling up to `longest_s`."""
    return min(longest_s, 0.25 * 2.0 ** min(failures - 1, 20))
