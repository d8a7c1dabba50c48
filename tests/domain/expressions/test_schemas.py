import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from waypost.domain.expressions.schemas import Misfit, bind, fit

TASKS = {"type": "array", "items": {"type": "object", "properties": {"n": {"type": "integer"}}}}


def misfit(value, schema):
    with pytest.raises(Misfit) as caught:
        fit(value, schema)
    return str(caught.value)


def test_text_is_parsed_only_if_it_does_not_fit_as_it_is():
    assert fit("12", {"type": ["string", "integer"]}) == "12"
    assert fit("12", {"type": "integer"}) == 12
    assert fit('[{"n": 1}]', TASKS) == [{"n": 1}]


@pytest.mark.parametrize("value", [[{}, {"n": "x"}], '[{}, {"n": "x"}]'])
def test_a_misfit_names_the_path_and_the_cause(value):
    assert misfit(value, TASKS) == """$[1].n: "x" is not of type 'integer'"""


def test_text_that_was_meant_as_text_is_judged_as_text():
    assert "too short" in misfit("12", {"type": "string", "minLength": 3})


def test_broken_json_is_named_as_such():
    assert "is not JSON" in misfit('[{"n": 1},]', TASKS)


@pytest.mark.parametrize("value", ["NaN", "1e999", float("inf")])
def test_a_number_that_json_lacks_never_fits(value):
    assert misfit(value, {"type": "number"}).startswith("$: ")


def test_the_message_about_a_huge_value_is_short_and_keeps_its_cause():
    message = misfit(["x" * 1000] * 1000, {"type": "object"})
    assert len(message) < 120
    assert message.endswith("is not of type 'object'")


def test_a_schema_that_never_ends_is_a_misfit():
    assert "refers to itself" in misfit(1, {"$ref": "#"})


def test_a_remote_reference_is_not_fetched():
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        message = misfit(1, {"$ref": f"http://127.0.0.1:{server.server_port}/s.json"})
        server.shutdown()
    assert "does not hold its $ref" in message
    assert asked == []


def test_inputs_take_their_defaults_and_are_parsed():
    declared = {"n": {"type": "integer"}, "tag": {"type": "string", "default": None}, "any": True}
    assert bind(declared, {"n": "3", "any": "3"}) == {"n": 3, "tag": None, "any": "3"}
    assert bind(declared, {"n": 3, "any": 1, "tag": None})["tag"] is None


def test_every_wrong_input_is_named_at_once():
    declared = {"slug": {"description": "A name"}, "risk": {"enum": ["low", "high"]}}
    with pytest.raises(Misfit) as caught:
        bind(declared, {"slog": "a", "risk": "mid"})
    assert str(caught.value).split("; ") == [
        "inputs.slug is missing (A name)",
        """inputs.risk: "mid" is not one of ['low', 'high']""",
        "inputs.slog is unknown (did you mean slug?)",
    ]
