"""Write lib/kws/tables.py, the constants of both front ends: python -m nn8_build.audio_tables

They are made here and not on the board because TensorFlow's were rounded in single precision, and
boards differ in their floats.
"""

import numpy as np
from numpy.typing import NDArray

from nn8_build.steps import ROOT

PATH = ROOT / "lib" / "kws" / "tables.py"
BANDS = 40
MOST_BINS = 240
HZ_PER_BIN = 31.25
BYTES_PER_LINE = 22

Table = NDArray[np.int16]
single = np.float32


def rounded(values: NDArray[np.floating]) -> Table:
    return np.floor(values.astype(float) + 0.5).astype(np.int16)


def window() -> Table:
    """Hann, in Q12."""
    angles = float(single(2 * np.pi / 480)) * (np.arange(480) + 0.5)
    return rounded((0.5 - 0.5 * np.cos(angles)).astype(single) * 4096)


def phasors(turns: NDArray[np.floating]) -> Table:
    """Real and imaginary parts, in Q15, clockwise."""
    angles = -2 * np.pi * turns
    return rounded(32767 * np.stack([np.cos(angles), np.sin(angles)], axis=-1)).ravel()


def butterfly_twiddles() -> Table:
    """The three factors of each radix-4 butterfly, side by side."""
    return phasors(np.outer(np.arange(64), [1, 2, 3]) / 256)


def split_twiddles() -> Table:
    """For bins 1 to 128, when two real spectra are taken from one complex transform."""
    return phasors(np.arange(1, 129) / 512 + 0.25)


def logarithm() -> Table:
    """log2(1 + x) - x in Q16, at 129 points."""
    x = np.arange(129) / 128
    return np.append(rounded((np.log2(1 + x) - x) * 65536), np.int16(0))


def filterbank(low_hz: float, high_hz: float, first_bin: int) -> Table:
    """The first bin, the number of bins below each band's peak, and each bin's weight in Q12.

    That weight is for the falling side of one triangle. The next triangle has what is left.
    """

    def mel(hz: NDArray[np.floating] | float) -> NDArray[np.float32]:
        return (1127 * np.log1p(np.asarray(hz) / 700)).astype(single)

    spacing = (mel(high_hz) - mel(low_hz)) / single(BANDS + 1)
    edges = mel(low_hz) + spacing * np.arange(BANDS + 2, dtype=single)
    bins = mel(np.arange(first_bin, 257) * HZ_PER_BIN)
    bins = bins[bins <= edges[-1]]
    above = np.searchsorted(edges, bins)
    weights = rounded((edges[above] - bins) / (edges[above] - edges[above - 1]) * 4096)
    widths = np.bincount(above - 1, minlength=BANDS + 1)
    padding = np.zeros(MOST_BINS - len(weights))
    return np.concatenate([[first_bin], widths, weights, padding]).astype(np.int16)


def gains() -> Table:
    """Gain against the noise level: a parabola's three terms for each bit length from 0 to 31."""

    def gain(level: float) -> int:
        base = single(level) / single(128) + single(80)
        power = single(float(base) ** -float(single(0.95)))
        return int(single(1 << 21) * power + single(0.5))

    terms = [gain(0), 0, 0, gain(1), 0, 0]
    for length in range(2, 32):
        start, middle, end = (gain(factor * 2 ** (length - 1)) for factor in (1, 1.5, 2))
        slope = 4 * (middle - start) - (end - start)
        terms += [start, slope, end - start - slope]
    return np.array(terms, np.int16)


def cosines() -> Table:
    """One period, for the DCT of 40 bands, in Q12."""
    return rounded(4096 * np.cos(np.arange(160) * np.pi / 80))


def source() -> str:
    tables = {
        "COMMON": [window(), butterfly_twiddles(), split_twiddles(), logarithm()],
        "MICRO": [filterbank(125, 7500, first_bin=5), gains()],
        "MFCC": [filterbank(20, 4000, first_bin=1), cosines()],
    }
    lines = ["# Written by `python -m nn8_build.audio_tables`. Little-endian int16."]
    for name, parts in tables.items():
        data = np.concatenate(parts).astype("<i2").tobytes()
        lines += ["", f"{name} = ("]
        for start in range(0, len(data), BYTES_PER_LINE):
            piece = data[start : start + BYTES_PER_LINE]
            lines.append('    b"' + "".join(f"\\x{byte:02x}" for byte in piece) + '"')
        lines.append(")")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PATH.write_text(source())
