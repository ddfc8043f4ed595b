"""The functions behind `import respell` and the `respell` command."""
