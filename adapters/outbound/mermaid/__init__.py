"""Definitions as Mermaid flowcharts."""
