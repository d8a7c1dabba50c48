import json

from hypothesis import given, settings
from hypothesis import strategies as st

from waypost.adapters.inbound.mcp.replies import answer
from waypost.application.wording import harmless


def test_a_prompt_reads_as_written_in_the_text():
    prompt = '# Title\n\nSay "hello".'
    result = answer({"status": "step", "step": {"id": "a", "prompt": prompt}})
    assert prompt in result.content[0].text
    assert result.structured_content["step"]["prompt"] == prompt


@settings(max_examples=15)
@given(
    st.integers(0, 60_000), st.integers(0, 3_000), st.integers(0, 3_000), st.sampled_from('x\n"é')
)
def test_any_reply_fits_keeps_its_small_keys_and_says_what_it_left_out(length, rows, names, letter):
    reply = {
        "run_id": "abc",
        "step": {"id": "a", "prompt": letter * length},
        "steps": [{"id": f"step-{n}", "will_run": True} for n in range(rows)],
        "counts": {f"name-{n}": n for n in range(names)},
        "message": "Call get_next_step.",
    }
    result = answer(reply)
    data = result.structured_content
    assert max(len(result.content[0].text), len(json.dumps(data, ensure_ascii=False))) < 20_000
    assert (data["run_id"], data["step"]["id"], data["message"]) == ("abc", "a", reply["message"])
    assert data == reply or "left_out" in data


def test_users_text_cannot_send_codes_to_a_terminal():
    assert harmless("a\x1b[2Jb\rc\nd é") == "a\\x1b[2Jb\\rc\nd é"
