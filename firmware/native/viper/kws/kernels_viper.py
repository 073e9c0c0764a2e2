"""The front ends for the viper and python back ends. native_modules/frontend explains the steps.

Viper loads are unsigned on a 64-bit host and its products wrap at 32 bits on a board. So the state
holds nothing negative (samples have 32768 added), and no intermediate value reaches 2^31.
"""

from nn8.plain import const, ptr8, ptr16, ptr32, viper

# Words of the state. Those up to _NOISE are kws_state's.
_FILLED = const(0)
_STEP = const(1)
_CHANNELS = const(2)
_PEAK = const(3)
_LEAST_PEAK = const(4)
_PEAK_DECAY = const(5)
_MULTIPLIER = const(6)
_ZERO_LEVEL = const(7)
_BANDS = const(8)
_NOISE = const(48)
_HISTORY = const(88)
_POINTS = const(568)
_ENERGIES = const(1080)
_LOWER = const(1336)
_END = const(1376)

# Entries of the tables, after the window.
_BUTTERFLY_TWIDDLES = const(480)
_SPLIT_TWIDDLES = const(864)
_LOGARITHM = const(1120)
_FIRST_BIN = const(1250)
_WIDTHS = const(1251)
_WEIGHTS = const(1292)
_GAINS = const(1532)
_COSINES = const(1532)

_WINDOW = const(480)
_BIAS = const(32768)
_FLOOR = const(5103)


def state_words() -> int:
    return _END


def feed(
    state: ptr32, tables: ptr16, samples: ptr16, start: int, stop: int, frames: ptr8, offset: int
) -> int:
    channels = state[_CHANNELS]
    made = max(0, (state[_FILLED] + stop - start - _WINDOW) // state[_STEP] + 1)
    if not 0 <= start <= stop <= len(samples) or not 0 <= offset <= len(frames) - made * channels:
        raise ValueError("buffer too short or of the wrong type")
    for frame in range(made):
        start = _append(state, samples, start, stop)
        if channels == 40:
            _micro_frame(state, tables, frames, offset + frame * channels)
        else:
            _mfcc_frame(state, tables, frames, offset + frame * channels)
        _slide(state)
    _append(state, samples, start, stop)
    return made


def _spectrum(state: ptr32, tables: ptr16, window_shift: int) -> int:
    shift = 15 - _bit_length(_apply_window(state, tables, window_shift))
    _scale_up(state, shift)
    for count in (1, 4, 16, 64):
        _rotate(state, tables, count, 64 // count)
        _combine(state, count)
    _split(state, tables)
    return shift


def _micro_frame(state: ptr32, tables: ptr16, frames: ptr8, offset: int):
    shift = _spectrum(state, tables, 12)
    _sum_bands(state, tables)
    _band_amplitudes(state, shift)
    _subtract_noise(state)
    _apply_gains(state, tables)
    _log_levels(state, tables, frames, offset)


def _mfcc_frame(state: ptr32, tables: ptr16, frames: ptr8, offset: int):
    kept_bits = min(max(15 - _bit_length(_follow_peak(state)), 0), 12)
    shift = _spectrum(state, tables, 12 - kept_bits)
    _magnitudes(state)
    _sum_bands(state, tables)
    _log_bands(state, tables, _log2_fixed(tables, state[_PEAK]) + (kept_bits + shift - 1) * 65536)
    _transform_bands(state, tables, frames, offset)


@micropython.viper
def _append(state: ptr32, samples: object, start: int, stop: int) -> int:
    filled = state[_FILLED]
    while start < stop and filled < _WINDOW:
        state[_HISTORY + filled] = (int(samples[start]) + _BIAS) & 65535  # type: ignore[index]
        filled += 1
        start += 1
    state[_FILLED] = filled
    return start


@micropython.viper
def _slide(state: ptr32):
    i = _HISTORY
    step = state[_STEP]
    while i + step < _HISTORY + _WINDOW:
        state[i] = state[i + step]
        i += 1
    state[_FILLED] = _WINDOW - step


@micropython.viper
def _bit_length(value: int) -> int:
    length = 0
    bits = 16
    while bits:
        if value >> bits:
            value >>= bits
            length += bits
        bits >>= 1
    return length + value


@micropython.viper
def _log2_fixed(tables: ptr16, value: int) -> int:
    whole = int(_bit_length(value)) - 1
    fraction = (value << (30 - whole)) >> 14 & 65535
    low = tables[_LOGARITHM + (fraction >> 9)]
    high = tables[_LOGARITHM + 1 + (fraction >> 9)]
    return (whole << 16) + fraction + low + ((high - low) * (fraction & 511) >> 16)


@micropython.viper
def _apply_window(state: ptr32, tables: ptr16, shift: int) -> int:
    bits = 0
    i = 0
    while i < 512:
        value = 0
        if i < _WINDOW:
            value = (state[_HISTORY + i] - _BIAS) * tables[i] >> shift
        shuffled = (i & 6) << 6 | (i & 24) << 2 | (i & 96) >> 2 | (i & 384) >> 6 | i & 1
        state[_POINTS + shuffled] = value & 65535
        if value < 0:
            value = 0 - value
        bits |= value
        i += 1
    return bits & 32767


@micropython.viper
def _scale_up(state: ptr32, shift: int):
    i = _POINTS
    while i < _ENERGIES:
        state[i] = (state[i] << shift & 65535) ^ _BIAS
        i += 1


@micropython.viper
def _rotate(state: ptr32, tables: ptr16, count: int, groups: int):
    """The first half of a stage: quarter every point, and turn it by its twiddle."""
    place = 0
    while place < 4 * count:
        twiddle = _BUTTERFLY_TWIDDLES + (place >> 2) * groups * 6 + (place & 3) * 2 - 2
        cos = 32767  # Exactly 1, for values this small.
        sin = 0
        if place & 3:
            cos = (tables[twiddle] ^ _BIAS) - _BIAS
            sin = (tables[twiddle + 1] ^ _BIAS) - _BIAS
        i = _POINTS + 2 * ((place >> 2) + (place & 3) * count)
        while i < _ENERGIES:
            x = ((state[i] - _BIAS) * 8191 + 16384) >> 15
            y = ((state[i + 1] - _BIAS) * 8191 + 16384) >> 15
            state[i] = ((x * cos - y * sin + 16384) >> 15) + _BIAS
            state[i + 1] = ((x * sin + y * cos + 16384) >> 15) + _BIAS
            i += 8 * count
        place += 1


@micropython.viper
def _combine(state: ptr32, count: int):
    """The second half. The four biases cancel, modulo 2^16."""
    apart = 2 * count
    a = _POINTS
    while a < _ENERGIES:
        b = a + apart
        c = b + apart
        d = c + apart
        sum_r = state[a] + state[c] + _BIAS
        sum_i = state[a + 1] + state[c + 1] + _BIAS
        less_r = state[a] - state[c] + _BIAS
        less_i = state[a + 1] - state[c + 1] + _BIAS
        odd_r = state[b] + state[d]
        odd_i = state[b + 1] + state[d + 1]
        turned_r = state[b + 1] - state[d + 1]
        turned_i = state[d] - state[b]
        state[a] = (sum_r + odd_r) & 65535
        state[a + 1] = (sum_i + odd_i) & 65535
        state[b] = (less_r + turned_r) & 65535
        state[b + 1] = (less_i + turned_i) & 65535
        state[c] = (sum_r - odd_r) & 65535
        state[c + 1] = (sum_i - odd_i) & 65535
        state[d] = (less_r - turned_r) & 65535
        state[d + 1] = (less_i - turned_i) & 65535
        a += 2
        if (a - _POINTS) & apart:
            a += 3 * apart


@micropython.viper
def _split(state: ptr32, tables: ptr16):
    k = 2
    while k <= 256:
        lr = ((state[_POINTS + k] - _BIAS) * 16383 + 16384) >> 15
        li = ((state[_POINTS + 1 + k] - _BIAS) * 16383 + 16384) >> 15
        hr = ((state[_POINTS + 512 - k] - _BIAS) * 16383 + 16384) >> 15
        hi = ((((0 - state[_POINTS + 513 - k]) & 65535) - _BIAS) * 16383 + 16384) >> 15
        cos = (tables[_SPLIT_TWIDDLES - 2 + k] ^ _BIAS) - _BIAS
        sin = (tables[_SPLIT_TWIDDLES - 1 + k] ^ _BIAS) - _BIAS
        tr = (((((lr - hr) * cos - (li - hi) * sin + 16384) >> 15) + _BIAS) & 65535) - _BIAS
        ti = (((((lr - hr) * sin + (li - hi) * cos + 16384) >> 15) + _BIAS) & 65535) - _BIAS
        x = (lr + hr + tr) >> 1
        y = (li + hi + ti) >> 1
        state[_ENERGIES + (k >> 1)] = x * x + y * y
        x = (lr + hr - tr) >> 1
        y = (ti - li - hi) >> 1
        state[_ENERGIES + 256 - (k >> 1)] = x * x + y * y
        k += 2


@micropython.viper
def _sum_bands(state: ptr32, tables: ptr16):
    """Each mel triangle's sum, as state[_BANDS + band] * 4096 + state[_LOWER + band]."""
    i = 0
    first = _ENERGIES + tables[_FIRST_BIN]
    rising_upper = 0
    rising_lower = 0
    band = -1
    while band < 40:
        end = i + tables[_WIDTHS + 1 + band]
        total = 0
        upper = 0
        lower = 0
        while i < end:
            value = state[first + i]
            weight = tables[_WEIGHTS + i]
            total += value
            upper += weight * (value >> 12)
            lower += weight * (value & 4095)
            i += 1
        if band >= 0:
            state[_BANDS + band] = rising_upper + upper + ((rising_lower + lower) >> 12)
            state[_LOWER + band] = (rising_lower + lower) & 4095
        rising_upper = total - upper
        rising_lower = 0 - lower
        band += 1


@micropython.viper
def _rounded_root(upper: int, lower: int) -> int:
    """Of upper * 4096 + lower, two bits at a time."""
    root = 0
    rest = 0
    shift = 40
    while shift >= 0:
        if shift >= 12:
            rest = rest << 2 | upper >> (shift - 12) & 3
        else:
            rest = rest << 2 | lower >> shift & 3
        root <<= 1
        if rest > 2 * root:
            rest -= 2 * root + 1
            root += 1
        shift -= 2
    if rest > root and root != 65535:
        root += 1
    return root


@micropython.viper
def _band_amplitudes(state: ptr32, shift: int):
    for band in range(40):
        state[_BANDS + band] = (
            int(_rounded_root(state[_BANDS + band], state[_LOWER + band])) >> shift
        )


@micropython.viper
def _subtract_noise(state: ptr32):
    for band in range(40):
        smoothing = 409
        if band & 1:
            smoothing = 983
        signal = state[_BANDS + band]
        noise = state[_NOISE + band]
        change = (signal << 10) - noise
        noise += (change >> 14) * smoothing + ((change & 16383) * smoothing >> 14)
        state[_NOISE + band] = noise
        above = ((signal << 10) - noise) >> 10
        if above < signal * 819 >> 14:
            above = signal * 819 >> 14
        state[_BANDS + band] = above


@micropython.viper
def _apply_gains(state: ptr32, tables: ptr16):
    for band in range(40):
        noise = state[_NOISE + band]
        length = int(_bit_length(noise))
        x = (noise << (30 - length)) >> 19 & 1023
        slope = (tables[_GAINS + 1 + 3 * length] ^ _BIAS) - _BIAS
        bend = (tables[_GAINS + 2 + 3 * length] ^ _BIAS) - _BIAS
        gain = tables[_GAINS + 3 * length] + ((((bend * x >> 5) + slope * 32) * x + 16384) >> 15)
        signal = state[_BANDS + band]
        ratio = (signal >> 6) * gain + ((signal & 63) * gain >> 6)
        if ratio < 8192:
            state[_BANDS + band] = ratio * ratio >> 20
        else:
            state[_BANDS + band] = (ratio >> 6) - 64


@micropython.viper
def _log_levels(state: ptr32, tables: object, frames: ptr8, offset: int):
    for band in range(40):
        level = state[_BANDS + band]
        if level:
            log2 = int(_log2_fixed(tables, level << 3))
            level = ((log2 >> 16) * 45426 + (((log2 & 65535) * 22713 + 16384) >> 15) + 512) >> 10
            state[_BANDS + band] = level
        if level > 664:
            level = 664
        frames[offset + band] = ((level * 403056 + (1 << 19)) >> 20) ^ 128


@micropython.viper
def _follow_peak(state: ptr32) -> int:
    high = 0
    for i in range(_WINDOW):
        sample = state[_HISTORY + i] - _BIAS
        if sample < 0:
            sample = 0 - sample
        if sample > high:
            high = sample
    peak = state[_PEAK] - (state[_PEAK] * state[_PEAK_DECAY] >> 16)
    if peak < high:
        peak = high
    if peak < state[_LEAST_PEAK]:
        peak = state[_LEAST_PEAK]
    state[_PEAK] = peak
    return high


@micropython.viper
def _magnitudes(state: ptr32):
    for i in range(_ENERGIES + 1, _ENERGIES + 129):
        state[i] = int(_rounded_root(state[i] >> 12, state[i] & 4095))


@micropython.viper
def _log_bands(state: ptr32, tables: object, scale: int):
    for band in range(40):
        level = state[_BANDS + band] << 8 | state[_LOWER + band] >> 4
        if level:
            level = ((int(_log2_fixed(tables, level)) - scale + 128) >> 8) + _FLOOR
        if level < 0:
            level = 0
        state[_BANDS + band] = level


@micropython.viper
def _transform_bands(state: ptr32, tables: ptr16, frames: ptr8, offset: int):
    for k in range(10):
        total = 0
        angle = k
        for band in range(40):
            total += (state[_BANDS + band] - _FLOOR) * ((tables[_COSINES + angle] ^ _BIAS) - _BIAS)
            angle += 2 * k
            if angle >= 160:
                angle -= 160
        level = (((total >> 14) * state[_MULTIPLIER] + (1 << 18)) >> 19) + state[_ZERO_LEVEL]
        if level < 0:
            level = 0
        if level > 255:
            level = 255
        frames[offset + k] = level ^ 128


@micropython.viper
def condition(conditioner: ptr32, words: ptr32, count: int, samples: ptr16):
    shift = conditioner[0]
    mask = conditioner[1]
    flip = conditioner[2]
    first = (words[0] >> shift & mask) ^ flip
    offset = conditioner[4]
    if offset == 0:
        offset = first << 10
    clipped = 0
    changes = 0
    for i in range(count):
        reading = (words[i] >> shift & mask) ^ flip
        sample = (reading - (offset >> 10)) * conditioner[3] >> 8
        offset += reading - (offset >> 10)
        changes |= reading ^ first
        if sample > 32767 or sample < -32768 or reading == 0 or reading == mask:
            clipped += 1
            if sample > 32767:
                sample = 32767
            if sample < -32768:
                sample = -32768
        samples[i] = sample
    conditioner[4] = offset
    conditioner[5] = clipped
    conditioner[6] = changes
