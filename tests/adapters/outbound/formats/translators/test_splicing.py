"""A value stays text in a shell step, wherever the original tool would have pasted it."""

import pytest

from tests.fixtures.playbooks import Lead
from tests.fixtures.translations import read, refusal, save

VALUE = (
    "a  b'; touch hit; '\"; touch hit; \" $(touch hit) `touch hit` * \\n $HOME {{ run.id }}\nEOF\nz"
)

SCRIPTS = {
    "printf %s @": "V",
    'printf %s "<@>"': "<V>",
    "printf %s '<@>'": "<V>",
    "printf %s pre@@post": "preVVpost",
    'x=@; printf %s "$x"': "V",
    'printf %s "it\'s @" \'say "@"\'': 'it\'s Vsay "V"',
    "printf %s \\' @ \\\" @": "'V\"V",
    "# it's about @\nprintf %s @": "V",
    "printf %s a#'@'": "a#V",
    "cat <<EOF\n'@' \"@\"\nEOF\nprintf %s @": "'V' \"V\"\nV",
    "cat <<-END | cat\n\t@\n\tEND\nprintf %s '@'": "V\nV",
    "cat <<'EOF'\nit's\nEOF\nprintf %s @": "it's\nV",
    "cat <<EOF\n$(printf %s @)\nEOF": "V",
    "printf %s \"$(printf %s @ '@')\"": "VV",
    'printf %s "`printf %s @`"': "V",
    'printf %s "${NOT_SET:-@}" ${NOT_SET:-@}': "VV",
    'printf %s "$(case a in a) printf %s @;; esac)@"': "VV",
    "for each in @; do printf '<%s>' \"$each\"; done": "<V>",
    "printf %s $((1 << 2)) @": "4V",
    "printf %s @ | sh -c 'cat'": "V",
    "sh -c 'printf %s \"$1\"' - @": "V",
    "INPUT_V=own; STEP_V_OUTPUT=own; printf %s @": "V",
}
OF_BASH = {
    "printf %s $'\\t<@>\\''": "<V>'",
    "cat <<< @": "V",
    "[[ @ == @ ]] && printf same": "same",
}
REFUSED = {
    "cat <<'EOF'\n@\nEOF": "quoted here-document",
    'cat <<"EOF"\n@\nEOF': "quoted here-document",
    "cat <<\\EOF\n@\nEOF": "quoted here-document",
    "eval echo @": "code by eval",
    'sh -c "echo @"': "code by sh",
    "env A=1 /bin/bash -ec 'echo @'": "code by bash",
    "python3 -c \"print('@')\"": "code by python3",
    "python3 - <<EOF\nprint('@')\nEOF": "code by python3",
    "cat <<EOF | bash\necho @\nEOF": "code by bash",
    'echo "echo @" | sh': "code by sh",
    "if true; then @; fi": "code by the shell",
    "declare @=1": "code by declare",
    'echo "$@"': "follows a `$`",
    "echo \\@": "follows a `$` or a backslash",
}


def of_spec_kit(place, script):
    step = {"id": "use", "type": "shell", "run": script.replace("@", "{{ inputs.v }}")}
    return save(place, "flow.yml", {"workflow": {}, "inputs": {"v": {}}, "steps": [step]})


def of_archon(place, script):
    use = {"id": "use", "depends_on": ["v"], "bash": script.replace("@", "$v.output")}
    return save(place, "flow.yml", {"name": "flow", "nodes": [{"id": "v", "prompt": "Say."}, use]})


def run(place, write, script, value):
    read(path := write(place, script))
    inputs = {"v": value} if write is of_spec_kit else {}
    lead = Lead(place.open(definitions=[path], allow_verify=True), "flow", inputs=inputs)
    while lead.at != "finished":
        lead.close(value if lead.at == "v" else None)
    assert not (place.folder / "hit").exists()
    return lead.run.endings["use"]


@pytest.mark.parametrize("write", [of_spec_kit, of_archon])
def test_a_value_arrives_as_it_was_given(place, write):
    scripts = SCRIPTS | (OF_BASH if write is of_archon else {})
    if write is of_archon:
        del scripts["printf %s pre@@post"]  # `$v.outputpost` names no output
    whole = "\n".join(f"{script}\necho; echo ==" for script in scripts)
    printed = run(place, write, whole, VALUE).output.removesuffix("==").split("\n==\n")
    expected = {script: text.replace("V", VALUE) for script, text in scripts.items()}
    assert dict(zip(scripts, map(str.strip, printed), strict=True)) == expected


@pytest.mark.parametrize(
    "script",
    [
        "echo $(( @ + 1 ))",
        "(( n = @ + 1 )); echo $n",
        "[[ -n x && @ -eq 2 ]] && echo 3",
        'let "n = @ + 1"; echo $n',
        "a=(1 2 3); echo ${a[@]}",
        "s=123; echo ${s:@}",
        "a[@]=3; echo ${a[2]}",
    ],
)
def test_where_bash_does_arithmetic_only_a_whole_number_gets_in(place, script):
    assert run(place, of_archon, script, "2").output == "3"
    ending = run(place, of_archon, script, "a[$(touch hit)]")
    assert ending.result == "failed" and "no whole number" in ending.note


@pytest.mark.parametrize("write", [of_spec_kit, of_archon])
@pytest.mark.parametrize(("script", "words"), REFUSED.items())
def test_a_place_where_it_could_not_stay_text_is_refused(place, write, script, words):
    assert words in refusal(write(place, script))
