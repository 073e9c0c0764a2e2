"""Made-up accelerometer recordings, in g."""

import numpy as np

GESTURES = ("idle", "punch", "wave")
WINDOW = 20


def recording(gesture, windows, seed):
    """One row of x, y and z for each reading."""
    rng = np.random.default_rng(seed)
    readings = rng.normal([0, 0, 1], 0.1, (windows, WINDOW, 3))
    time = np.arange(WINDOW) - rng.uniform(5, 15, (windows, 1))
    if gesture == "punch":
        readings[..., 0] += 3 * np.exp(-(time**2) / 4)
    if gesture == "wave":
        readings[..., 1] += np.sin(time)
    return readings.reshape(-1, 3).astype(np.float32)
