"""`python -m melodia` is the `melodia` command."""

from melodia.cli import main

if __name__ == "__main__":
    main()
