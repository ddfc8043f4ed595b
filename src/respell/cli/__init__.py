"""The `respell` command."""
