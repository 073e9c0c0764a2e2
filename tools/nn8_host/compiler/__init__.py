"""From a graph to a .nn8 file.

edges      converts uint8 and float ports to and from int8
separable  splits overlapping max pools in two
streaming  finds the rows that survive when the window slides
steps      turns each operation into a step and its constants
tuning     picks each step's kernel and strip, trading memory for time
planner    gives each buffer its place in the arena
writer     lays out the file
"""

from nn8_host.compiler import edges, streaming, tuning, writer
from nn8_host.compiler.separable import split_pool
from nn8_host.compiler.steps import lower
from nn8_host.errors import Refusal
from nn8_host.graph import Graph


def compile_graph(graph: Graph, stream: bool = False) -> bytes:
    if not graph.inputs or not graph.outputs:
        raise Refusal("the model needs at least one input and one output")
    graph = edges.add_edges(graph)
    graph.operations = [part for whole in graph.operations for part in split_pool(whole)]
    steps = [lower(operation) for operation in graph.operations]
    window = streaming.find_window(graph, steps, stream)
    private = {port.buffer for port in graph.outputs} | (window.buffers if window else set())
    private |= {port.buffer for port in graph.inputs if port.type != "int8"}
    if window and window.slide:
        steps.insert(0, window.slide)
    inputs = [port.buffer for port in graph.inputs]
    plan = tuning.tune(steps, inputs, private)
    return writer.write(graph, plan, window)
