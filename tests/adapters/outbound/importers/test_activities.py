import pytest

from waypost.adapters.outbound.importers.activities import Activities

OWN = Activities({"test": ["./check.sh", "uv run just ci"], "deploy": ["helm up*"]})


@pytest.mark.parametrize(
    ("command", "does"),
    [
        ("cd app && CI=1 timeout 60 uv run --with x python -m pytest -q 2>&1 | tail", "test read"),
        ("npm run test:unit; ./gradlew build", "test build"),
        ("bash -lc 'ruff check . && git -C app commit -am x'", "lint commit"),
        ("git commit -m \"$(cat <<'EOF'\nRun\npytest; it's green\nEOF\n)\"", "commit"),
        ("echo 'then; pytest'  # pytest", ""),
        ("pip install pytest && grep -r pytest .", "install search"),
        ("pytest --version", ""),
        ("cat > a.py <<EOF\nmake test\nEOF\npytest > out.txt", "edit test"),
        ("sed -i.bak s/a/b/ a.py; sed -n 1p a.py; echo x >> README.md", "edit read docs"),
        ("echo 'never closed", ""),
        ("sh check.sh --fast && just ci && helm upgrade x", "test deploy"),
        ("", "unseen"),
    ],
)
def test_a_command_is_told_by_the_programs_that_it_runs(command, does):
    assert " ".join(OWN.of("Bash", {"command": command})) == does


@pytest.mark.parametrize(
    ("tool", "arguments", "does"),
    [
        ("shell", '{"command": ["bash", "-lc", "go test ./..."]}', ("test",)),
        ("Write", {"file_path": "PLAN.md"}, ("docs",)),
        ("apply_patch", "*** Update File: a.md\n*** Add File: a.py\n", ("edit",)),
        ("str_replace_editor", {"command": "view", "path": "a.py"}, ()),
        ("book_flight", {"command": "pytest"}, ()),
    ],
)
def test_each_agents_tools_are_understood(tool, arguments, does):
    assert OWN.of(tool, arguments) == does
