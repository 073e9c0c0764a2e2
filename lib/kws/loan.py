"""Lending kws's model to a listener, since a second one might not fit in the heap."""

from array import array

from nn8 import Model

import kws

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from kws.source import Source


def borrow_model(source: "Source") -> Model:
    """The loaded model, such that neither its borrower nor kws.infer disturbs the other."""
    model, loan = kws.model, kws.runner
    if model is None:
        raise RuntimeError("kws has no model: call kws.load")
    if kws.is_stateful(model) or (isinstance(loan, _Loan) and not loan.source.finished):
        return Model(model.data)  # This shares only the weights.
    kws.runner = loan = _Loan(model, source)
    kws.scores = loan.scores
    return model


class _Slices:
    def __getitem__(self, index: slice) -> slice:
        return index


_ALL = _Slices()[:]  # Before MicroPython 1.26, each `[:]` allocates.


class _Loan:
    """Runs the model for kws.infer, and then puts the listener's window back."""

    def __init__(self, model: Model, source: "Source") -> None:
        self.model, self.source = model, source
        self.scores = memoryview(
            array("b" if model.output_info[0].type == "int8" else "B", model.output)
        )
        self._window = memoryview(array("b", model.input))

    def __call__(self, mfcc: "Any") -> None:
        self._window[_ALL] = self.model.input
        try:
            self.model.run(mfcc)
            self.scores[_ALL] = self.model.output
        finally:
            self.model.push(self._window)
