"""Runs the command as `python -m awbflow_cli`."""

from awbflow_cli.main import main

main()
