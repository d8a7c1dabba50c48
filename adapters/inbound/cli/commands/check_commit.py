import os
from pathlib import Path

import click

from waypost.adapters.inbound.cli.options import json_option, opened, project_options
from waypost.adapters.inbound.cli.output import print_json, say, warn
from waypost.application.wording import one_line


@click.command("check-commit")
@click.argument("revision", metavar="[REV]", default="HEAD")
@click.option(
    "--playbook",
    required=True,
    metavar="NAME",
    help="The playbook that the run must have followed.",
)
@click.option("--base", metavar="REV", help="Default: where REV left the default branch.")
@click.option("--approved", is_flag=True, help="Require a person's approval of these exact files.")
@click.option("--signers", metavar="FILE", help="Git's allowed signers, read from the base.")
@click.option("--no-store", is_flag=True, help="Do not compare with the log, even if there is one.")
@json_option
@project_options
def command(
    revision: str,
    playbook: str,
    base: str | None,
    approved: bool,
    signers: str | None,
    no_store: bool,
    as_json: bool,
) -> None:
    """Check that a commit has an attestation of a successful run on exactly its files."""
    from waypost.application.evidence.commits import Problem, Verdict
    from waypost.application.evidence.ports import RepositoryError
    from waypost.domain.core.errors import NotFound

    app = opened()
    signers = signers and os.path.relpath(Path.cwd() / signers, app.settings.project)
    try:
        verdict = app.commits.check(playbook, revision, base, approved, signers, not no_store)
    except (NotFound, RepositoryError) as error:
        verdict = Verdict(False, [Problem(error.message)])
    warn(verdict.warnings)
    if as_json:
        print_json(verdict)
    elif verdict.ok:
        signed = f", signed by {verdict.signer}" if verdict.signer else ""
        say(
            f"Run {verdict.run_id} followed '{playbook}' and finished on these files{signed}.",
            "green",
        )
    for problem in () if as_json else verdict.problems:
        say(f"refused: {one_line(problem.message, 2_000)}", "red")
    click.get_current_context().exit(0 if verdict.ok else 1)
