"""The templates, styles and drawings that the report and the console share."""
