"""Speed and accuracy, measured. Run `python -m benchmarks --help` from the checkout."""
