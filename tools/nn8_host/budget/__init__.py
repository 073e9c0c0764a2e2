"""What a model needs, worked out from its file alone.

summary   layers, tensors, sizes, and what streaming saves
work      how often each of the kernels' loops runs
estimate  that work at each CPU's prices, which `nn8_build.estimate_fit` writes to prices.json
boards    what each board has
memory    the heap and flash that a model takes there
verdict   the one against the other
text      the report
picture   the layers' cost and the arena over time
"""
