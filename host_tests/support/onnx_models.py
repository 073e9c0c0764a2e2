"""Small float ONNX models, channels first as PyTorch exports them, and their QDQ forms."""

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnxruntime import quantization


class OnnxBuilder:
    def __init__(self, shape, seed=0, opset=17):
        self.rng, self.shape, self.opset = np.random.default_rng(seed), shape, opset
        self.nodes, self.constants = [], []

    def weights(self, *shape):
        values = self.rng.normal(0.1, 1, shape) / np.sqrt(np.prod(shape[1:]))
        return values.astype(np.float32)

    def __call__(self, operator, *inputs, outputs=1, **attributes):
        """Add a node. Inputs are names, or constants; the model's input is "x"."""
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        results = [f"{operator}_{len(self.nodes)}_{index}" for index in range(outputs)]
        self.nodes.append(helper.make_node(operator, names, results, results[0], **attributes))
        return results[0] if outputs == 1 else results

    def _constant(self, values):
        values = np.asarray(values)
        values = values.astype(np.float32) if values.dtype == np.float64 else values
        self.constants.append(numpy_helper.from_array(values, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def build(self, output, input_type=onnx.TensorProto.FLOAT):
        source = helper.make_tensor_value_info("x", input_type, ["batch", *self.shape])
        result = helper.make_empty_tensor_value_info(output)
        graph = helper.make_graph(self.nodes, "test", [source], [result], self.constants)
        opsets = [helper.make_opsetid("", self.opset)]
        return onnx.shape_inference.infer_shapes(
            helper.make_model(graph, opset_imports=opsets, ir_version=8), data_prop=True
        )

    def samples(self, count):
        return self.rng.normal(0.3, 1, (count, 1, *self.shape)).astype(np.float32)


def quantize_with_onnxruntime(model, samples, path, activations, weights, per_channel):
    class Reader(quantization.CalibrationDataReader):
        feeds = iter([{"x": sample} for sample in samples])

        def get_next(self):
            return next(self.feeds, None)

    onnx.save(model, path)
    quantization.quantize_static(
        path,
        path,
        Reader(),
        per_channel=per_channel,
        activation_type=quantization.QuantType[activations],
        weight_type=quantization.QuantType[weights],
    )


def run_onnxruntime(path, samples):
    """Unoptimised, so in float between the QDQ pairs: x86's fused kernels can saturate."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    return np.array([session.run(None, {"x": sample})[0] for sample in samples])
