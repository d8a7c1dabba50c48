"""The one thing that a recorded call needs and no public name offers."""


def stop_waiting_for_checks(app):
    assert app.project.scheduler._patience
    app.project.scheduler._patience = 0
