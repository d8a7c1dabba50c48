"""The console's pages. Each module here has `PAGES`, and is found without being registered."""
