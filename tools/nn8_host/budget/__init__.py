"""What a model needs, worked out from its file alone.

summary  layers, tensors, sizes, and what streaming saves
time     the time of one inference on each CPU
boards   what each board has
verdict  the one against the other
picture  the layers' cost and the arena over time
"""
