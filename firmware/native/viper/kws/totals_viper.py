"""The inner loop of decision.py, which as bytecode would take half a millisecond on a Pico."""

from nn8.plain import ptr8, ptr16, ptr32, viper


@micropython.viper
def slide_totals(
    totals: ptr32, history: ptr8, oldest: int, scores: ptr8, sign: int, words: ptr16, count: int
) -> int:
    """Put each word's score in place of its oldest. Returns the first word with the largest total.

    `sign` is 128 for int8 scores and 0 for uint8, so that nothing stored is negative.
    """
    best = -1
    most = 0
    while count:
        count -= 1
        word = words[count]
        score = (scores[word] & 255) ^ sign
        total = totals[word] + score - history[oldest + count]
        totals[word] = total
        history[oldest + count] = score
        if total >= most:
            best = word
            most = total
    return best
