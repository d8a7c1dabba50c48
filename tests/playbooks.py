"""Short ways to write a playbook and to start a run of it."""


def step(id, **keys):
    return {"id": id, "prompt": f"Do {id}."} | keys


def needs(*names):
    return {"prerequisites": {"requiredContext": list(names)}}


def define(place, *steps, name="book", **keys):
    steps = [step(each) if isinstance(each, str) else each for each in steps]
    return place.define(f"{name}.json", {"steps": steps} | keys)


class Walk:
    def __init__(self, app, name="book", **selection):
        self.app = app
        self.plan = app.playbooks.select(name, **selection)
        self.id = self.plan.run_id

    def to(self, position, **arguments):
        return self.app.playbooks.next_step(self.id, position, **arguments)

    def through(self, *positions):
        return [self.to(position) for position in positions][-1]

    def skip(self, reason="Not needed"):
        return self.app.playbooks.skip_step(self.id, reason)

    def answer(self, approved, reason=""):
        self.app.approvals.answer(self.app.approvals.pending(self.id), approved, reason)

    @property
    def state(self):
        return self.app.runs.replay(self.id)

    @property
    def score(self):
        """Followed, and eligible."""
        adherence = self.app.statistics.adherence(self.id)
        return adherence.followed, adherence.eligible
