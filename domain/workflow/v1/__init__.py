"""Version 1 of the workflow rules, frozen for the runs that started under it.

It knows only a list of steps. Its events mean what they do today, so such a run is folded into
today's state. `rules.py` turns that into the state that these rules decide from.
"""
