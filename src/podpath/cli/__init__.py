"""Arguments in, exit code out. Each command has a file."""
