from waypost.adapters.cli import script

script()
