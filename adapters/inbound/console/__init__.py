"""The live console: `waypost ui`, and `/ui` of `serve --http`."""
