"""Audio on the host: reading recordings, and having a target's front end and listener hear them."""

from nn8_host.audio.reading import SAMPLE_RATE, find_audio, read_audio

__all__ = ["SAMPLE_RATE", "find_audio", "read_audio"]
