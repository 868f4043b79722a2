"""DeBERTa-v3 as an OpenVINO graph, with optional int8 weights."""
