"""One module for each toolset. A module placed here is found without being registered.

It defines `def toolset(app: App, present: Present) -> Toolset | None`, and returns None when
its kind has no definition and no open run: every listed tool costs the model context.
"""
