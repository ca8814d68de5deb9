"""`python -m mangekyo`."""

from mangekyo.cli.main import main

main(prog_name="mangekyo")
