"""A pretrained NLI model, with an OpenVINO and a transformers back end."""
