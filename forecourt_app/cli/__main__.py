"""`python -m forecourt_app.cli`, for programs that start the command without relying on the PATH."""

from forecourt_app.cli.main import main

main()
