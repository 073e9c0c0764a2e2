"""Float .tflite models: ai-edge-quantizer quantises them and LiteRT runs them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from ai_edge_quantizer import qtyping
from ai_edge_quantizer.model_modifier import ModelModifier
from ai_edge_quantizer.params_generator import ParamsGenerator
from ai_edge_quantizer.recipe_manager import RecipeManager

from nn8_host.errors import Refusal
from nn8_host.graph import Graph
from nn8_host.importers import import_bytes
from nn8_host.importers.lowering import movement
from nn8_host.importers.lowering.support import check_operators
from nn8_host.importers.tflite_file import read_tflite
from nn8_host.quantizer import tflite_edits
from nn8_host.quantizer.model import Scheme, Stage, Tensors, Tracer, relaying


class TfliteModel:
    suffix = ".tflite"

    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        network = read_tflite(data)
        operators = {layer.operator for layer in network.layers}
        if "QUANTIZE" in operators or any(t.type != "float32" for t in network.inputs):
            raise Refusal("it is quantised already, or its input is not float; try `nn8 convert`")
        if "VAR_HANDLE" in operators:
            raise Refusal("it has state; quantise it with tf.lite.TFLiteConverter")
        check_operators(network)
        with relaying("LiteRT"):
            self.data = tflite_edits.prepared(data)
            graph = tflite_edits.unpacked(self.data).subgraphs[0]
        names = [tensor.name.decode() for tensor in graph.tensors]
        self.inputs = {names[i]: t.shape for i, t in zip(graph.inputs, network.inputs, strict=True)}
        self.outputs = [names[index] for index in graph.outputs]
        layers = [layer for layer in network.layers if layer.operator != "DEQUANTIZE"]
        self.stages = [
            Stage(
                layer.name,
                [names[i] for i in op.inputs if i >= 0],
                [names[i] for i in op.outputs],
                layer.operator in movement.LOWERINGS,
            )
            for layer, op in zip(layers, graph.operators, strict=True)
        ]
        self.ranges: dict[str, tuple[float, float]] = {}

    def tracer(self, model: bytes) -> Tracer:
        with relaying("LiteRT"):
            interpreter = Interpreter(
                model_content=model,
                experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
                experimental_preserve_all_tensors=True,
            )
            interpreter.allocate_tensors()
        names = {*self.inputs, *(name for stage in self.stages for name in stage.outputs)}
        details = [d for d in interpreter.get_tensor_details() if d["name"] in names]

        def trace(sample: Tensors) -> Tensors:
            for port, name in zip(interpreter.get_input_details(), self.inputs, strict=True):
                values, (scale, zero_point) = sample[name], port["quantization"]
                if scale:
                    values = np.clip(np.rint(values / scale) + zero_point, -128, 127)
                interpreter.set_tensor(port["index"], values.astype(port["dtype"]))
            with relaying("LiteRT"):
                interpreter.invoke()
            tensors = {}
            for detail in details:
                values = interpreter.get_tensor(detail["index"])
                scale, zero_point = detail["quantization"]
                reals = (values.astype(np.float32) - zero_point) * scale if scale else values
                tensors[detail["name"]] = reals
            return tensors

        return trace

    def calibrate(self, samples: Sequence[Tensors]) -> None:
        """The library's own calibration averages each sample's range, which clips the largest."""
        for tensors in map(self.tracer(self.data), samples):
            for name, values in tensors.items():
                low, high = self.ranges.get(name, (0.0, 0.0))
                self.ranges[name] = float(values.min(initial=low)), float(values.max(initial=high))

    def quantize(self, scheme: Scheme) -> bytes:
        kinds, tensor = qtyping.QuantGranularity, qtyping.TensorQuantizationConfig
        config = qtyping.OpQuantizationConfig(
            activation_tensor_config=tensor(8, symmetric=scheme.is_symmetric),
            weight_tensor_config=tensor(
                8, granularity=kinds.CHANNELWISE if scheme.is_per_channel else kinds.TENSORWISE
            ),
            compute_precision=qtyping.ComputePrecision.INTEGER,
        )
        statistics = {
            name: {"min": np.array([low], "float32"), "max": np.array([high], "float32")}
            for name, (low, high) in self.ranges.items()
        }
        with relaying("ai-edge-quantizer"):
            recipe, model = RecipeManager(), tflite_edits.with_stand_ins(self.data)
            recipe.add_quantization_config(".*", qtyping.TFLOperationName.ALL_SUPPORTED, config)
            parameters = ParamsGenerator(model).generate_quantization_parameters(recipe, statistics)
            result = ModelModifier(model).modify_model(parameters)
        return tflite_edits.without_stand_ins(bytes(result), self.data)

    def to_graph(self, quantized: bytes) -> Graph:
        return import_bytes(quantized)
