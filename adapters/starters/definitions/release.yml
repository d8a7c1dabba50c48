# Waypost runs the `run` steps itself, so its server needs --allow-verify. Keep them true to the project.
name: Cut a release
description: >-
  Write the changelog, set the version, run the tests, and tag and push once a person says so.
category: development
tags: [release, version, changelog, tag, publish, ship]
inputs:
  version:
    type: string
    pattern: ^[0-9]+\.[0-9][0-9A-Za-z.+-]*$
    description: The new version, such as 1.4.0
steps:
  - id: ready
    run: |
      git rev-parse --verify HEAD >/dev/null || exit
      if git rev-parse -q --verify "refs/tags/v$VERSION"; then echo "v$VERSION exists."; exit 1; fi
      git diff --stat --exit-code HEAD || { echo "Commit or stash these changes first."; exit 1; }
    env: &version {VERSION: "{{ inputs.version }}"}

  - id: commits
    run: |
      last=$(git describe --tags --abbrev=0 --match 'v[0-9]*' 2>/dev/null)
      git log --no-merges -n 500 --format='%h %s' "${last:+$last..}HEAD"

  - id: nothing-new
    when: not steps.commits.output
    finish: failure
    reason: There is no commit since the last release.

  - id: changelog
    prompt: |
      Add a section for {{ inputs.version }} to CHANGELOG.md. Say what changed for users, with
      breaking changes and how to upgrade first. Read the diff where a subject is unclear.
      The commits since the last release, at most the latest 500:
      {{ steps.commits.output }}
    verify: {files: [CHANGELOG.md], command: grep -F "$VERSION" CHANGELOG.md}
    env: *version
    on_failure: {goto: changelog, max: 2}  # After that, a person is asked.

  - id: bump
    prompt: |
      Set the version to {{ inputs.version }} wherever the project states it, lock files included.
      Do not commit, tag or push.
    on_failure: stop

  - id: test
    run: pytest -q
    keep: true
    on_failure: {goto: bump, max: 1}

  - id: decide
    ask: Read CHANGELOG.md and the diff. What should become of {{ inputs.version }}?
    options: [push, tag-only, cancel]

  - id: cancelled
    when: steps.decide.output == 'cancel'
    finish: failure
    reason: The release was cancelled. Its edits are left uncommitted.

  - id: tag
    run: |
      git add CHANGELOG.md && git commit -am "Release $VERSION" &&
        git tag -a "v$VERSION" -m "Release $VERSION"
    env: *version

  - id: push
    when: steps.decide.output == 'push'
    run: git push --atomic origin HEAD "v$VERSION"
    env: *version
    timeout: 5m
