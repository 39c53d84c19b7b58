import sys

import onnx

from crossrig_tasks.program_api.inputs import find_input

model = onnx.load(find_input(sys.argv[1]))
weights = [tensor for tensor in model.graph.initializer if tensor.data_type == onnx.TensorProto.FLOAT][-2]
weights.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(weights) * 1.02, weights.name))
onnx.save(model, sys.argv[2])
