"""Runs a model on each record of the file `in`, and writes its outputs to `out`."""

import nn8


def main(model: nn8.Model) -> None:
    with open("in", "rb") as records, open("out", "wb") as results:
        while all(records.readinto(tensor) for tensor in model.inputs):
            model.run()
            for tensor in model.outputs:
                results.write(tensor)
