import sys

import onnx

from crossrig_tasks.programs.inputs import find

model = onnx.load(find(sys.argv[1]))
weights = [tensor for tensor in model.graph.initializer if tensor.data_type == onnx.TensorProto.FLOAT][-2]
weights.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(weights) * 1.02, weights.name))
onnx.save(model, sys.argv[2])
