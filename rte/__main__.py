"""Entry point for `python -m rte`."""

from rte.cli import main

if __name__ == "__main__":
    main()
