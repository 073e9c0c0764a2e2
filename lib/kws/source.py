"""What the listener asks of a source of audio."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array


class Source:
    """16 kHz mono. As a context manager it closes itself.

    capacity: the most samples that one call of `readinto` gives.
    lost: how many were dropped because nobody read them in time.
    """

    def __init__(self, capacity: int = 800) -> None:
        self.capacity = capacity
        self.lost = 0
        self.finished = False

    def readinto(self, samples: "array[int]") -> int:
        """Move what has arrived into an array("h") of `capacity` samples, without waiting.

        Returns how many that was.
        """
        raise NotImplementedError

    def close(self) -> None:
        self.finished = True

    def __enter__(self) -> "Source":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
