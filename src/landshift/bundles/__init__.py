"""Model files: a folder with model.json, the weights and an ONNX graph."""
