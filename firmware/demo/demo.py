"""Hears speech.wav in real time in a 20 Hz loop. For a microphone, change the `with` line."""

import kws


def main() -> None:
    ticker = kws.Ticker(20)
    with kws.WavFile("speech.wav", realtime=True) as source:
        listener = kws.Listener(source)
        while not source.finished:
            ticker.wait()
            word = listener.poll()
            if word is not None:
                print(f"{listener.time_ms / 1000:5.1f} s  heard {word} ({listener.score:.2f})")
    print(
        f"{ticker.ticks} ticks at 20 Hz on the {listener.model.backend} back end: "
        + f"worst {ticker.worst_us / 1000:.1f} ms, {ticker.missed} missed, {ticker.busy:.1%} busy"
    )


main()
