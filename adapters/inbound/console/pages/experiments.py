"""The experiments, and how each one's interval has narrowed."""

from waypost.adapters.inbound.console.page import Call, Page, View


def experiments(call: Call) -> View:
    return View("experiments.html", {"readings": call.app.experiments.listing()})


def experiment(call: Call) -> View:
    service, name, number = call.app.experiments, call.path["name"], call.number("number")
    reading = service.show(name, number=number)
    return View(
        "experiment.html", {"reading": reading, "history": service.history(name, reading.number)}
    )


PAGES = [
    Page("/experiments", experiments, tab=(4, "Experiments")),
    Page("/experiments/{name:path}/{number}", experiment),
]
