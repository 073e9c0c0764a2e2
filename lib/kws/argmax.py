"""Apart from the other kernels, so that `import kws` need not load them."""

from nn8.plain import ptr8, viper


@viper
def argmax(scores: ptr8, count: int, sign: int) -> int:
    """The first largest of some bytes. `sign` is 128 for int8 and 0 for uint8."""
    best = 0
    most = 0
    while count:
        count -= 1
        score = (scores[count] & 255) ^ sign
        if score >= most:
            best = count
            most = score
    return best
