"""`python -m shannoncode`."""

from shannoncode.cli import main

main()
