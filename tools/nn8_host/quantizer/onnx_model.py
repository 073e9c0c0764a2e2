"""Float ONNX models: onnxruntime quantises and runs them."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import onnx
import onnxruntime
from onnxruntime import quantization

from nn8_host.errors import Refusal
from nn8_host.graph import Graph
from nn8_host.importers import onnx_qdq
from nn8_host.importers.onnx_qdq import movement
from nn8_host.quantizer.model import Scheme, Stage, Tensors, Tracer, relaying

_PER_CHANNEL_OPSET = 13
_ERRORS_ONLY = 3
# Beyond onnxruntime's own list, so that no two layers in a row stay float.
_ALSO_QUANTIZED = [
    *("Sub", "Min", "Max", "ReduceMean", "ReduceSum", "Abs", "Neg", "Exp"),
    *("Tanh", "Elu", "Softplus", "HardSigmoid", "HardSwish"),
]


class _Samples(quantization.CalibrationDataReader):
    def __init__(self, samples: Sequence[Tensors]) -> None:
        self.remaining = iter(samples)

    def get_next(self) -> Tensors | None:
        return next(self.remaining, None)


class OnnxModel:
    suffix = ".onnx"

    def __init__(self, path: Path) -> None:
        model = onnx_qdq.load_onnx(path)
        if any(node.op_type == "DequantizeLinear" for node in model.graph.node):
            raise Refusal("it is quantised already; use `nn8 convert`")
        inputs = onnx_qdq.model_inputs(model)
        self.inputs = {value.name: onnx_qdq.input_shape(value) for value in inputs}
        self.outputs = [value.name for value in model.graph.output]
        for value in inputs:
            for dimension in value.type.tensor_type.shape.dim[:1]:
                dimension.dim_value = self.inputs[value.name][0]
        with relaying("onnxruntime"):
            model = _simplified(model)
        onnx_qdq.check_operators(model)
        self.data = model.SerializeToString()
        self.stages = [
            Stage(
                f"{node.op_type} {node.name or number}",
                [*node.input],
                [*node.output],
                node.op_type in movement.TRANSLATORS,
            )
            for number, node in enumerate(model.graph.node)
        ]
        self.samples: Sequence[Tensors] = []

    def tracer(self, model: bytes) -> Tracer:
        traced = onnx.load_from_string(model)
        nodes = traced.graph.node
        # A quantised tensor's real values are those after its QuantizeLinear and DequantizeLinear.
        sources = {n.output[0]: n.input[0] for n in nodes if n.op_type == "QuantizeLinear"}
        names = {sources[n.input[0]]: n.output[0] for n in nodes if {*n.input[:1]} & sources.keys()}
        if not sources:
            names = {name: name for stage in self.stages for name in stage.outputs if name}
            names |= {name: name for name in self.inputs}
        names |= {name: name for name in self.outputs}
        extra = set(names.values()) - set(self.outputs)
        traced.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, extra))
        with relaying("onnxruntime"):
            session = _session(traced, onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL)

        def trace(sample: Tensors) -> Tensors:
            with relaying("onnxruntime"):
                return dict(zip(names, session.run([*names.values()], sample), strict=True))

        return trace

    def calibrate(self, samples: Sequence[Tensors]) -> None:
        self.samples = samples

    def quantize(self, scheme: Scheme) -> bytes:
        known = quantization.registry
        with tempfile.TemporaryDirectory() as folder, relaying("onnxruntime"):
            source, result = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
            source.write_bytes(self.data)
            quantization.quantize_static(
                source,
                result,
                _Samples(self.samples),
                op_types_to_quantize=[
                    *known.QLinearOpsRegistry,
                    *known.QDQRegistry,
                    *_ALSO_QUANTIZED,
                ],
                per_channel=scheme.is_per_channel,
                extra_options={"ActivationSymmetric": scheme.is_symmetric},
            )
            return result.read_bytes()

    def to_graph(self, quantized: bytes) -> Graph:
        return onnx_qdq.import_onnx(onnx.load_from_string(quantized))


def _session(
    model: onnx.ModelProto, level: onnxruntime.GraphOptimizationLevel, save_to: str = ""
) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level, options.optimized_model_filepath = level, save_to
    options.log_severity_level, options.intra_op_num_threads = _ERRORS_ONLY, 1
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, ["CPUExecutionProvider"]
    )


def _simplified(model: onnx.ModelProto) -> onnx.ModelProto:
    """With batch normalisation and shape arithmetic folded away."""
    if any(not e.domain and e.version < _PER_CHANNEL_OPSET for e in model.opset_import):
        model = onnx.version_converter.convert_version(model, _PER_CHANNEL_OPSET)
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "simplified.onnx"))
        _session(model, onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC, path)
        model = onnx.load(path)
    quantization.quant_utils.add_pre_process_metadata(model)
    return model
