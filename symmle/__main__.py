"""`python -m symmle`, for when the script is not on the PATH."""

from symmle.cli import main

if __name__ == "__main__":
    main()
