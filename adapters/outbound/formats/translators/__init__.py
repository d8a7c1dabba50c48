"""One package for each other tool's format. One placed here is found without being registered.

It has two modules. `recognition` is imported for every file, so it stays light, and defines

    def name_in(document: Document) -> str | None

which gives the definition's name, or None for a file of another format. `reading` defines

    def translate(draft: Draft) -> Marked | None

which writes the process as a playbook's data. The playbook reader does the rest.
"""
