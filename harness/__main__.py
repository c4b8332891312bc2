"""`python -m harness`. Importing the package has already taken the working folder off the path."""

from harness.cli.main import main

if __name__ == "__main__":
    main()
