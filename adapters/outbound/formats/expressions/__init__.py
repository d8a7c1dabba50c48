"""Compiling the expressions and templates that authors write."""
