"""One module for each file format. A module placed here is found without being registered.

It defines either or both of these, and returns None for anything that is not its format:

    def read_file(document: Document, sources: Sources) -> Definition | None
    def read_folder(folder: Path, sources: Sources) -> Definition | None

A reader reaches the disk only through `sources`, so that the library can tell when to read
again. It reports what is wrong with `document.error` and `document.warn`.
"""
