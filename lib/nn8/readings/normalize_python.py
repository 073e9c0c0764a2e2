"""Adds a bias to readings and scales them, on any port. Each float that it makes is allocated."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def normalize(values: "Any", count: int, biases: "Any", scales: "Any", channels: int) -> None:
    for i in range(count):
        # Storing rounds each step to a float32.
        values[i] += biases[i % channels]
        values[i] *= scales[i % channels]
