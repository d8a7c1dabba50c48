"""What a scripted model can do, and how each client's wire API spells it."""

import json
from typing import NamedTuple

INPUT_TOKENS, OUTPUT_TOKENS = 1_000, 100
"""Of every request."""


class Say(NamedTuple):
    text: str
    stop: str = "done"
    """Or `cut` at the token limit, or `refused` for safety."""


class Shell(NamedTuple):
    command: str


class Write(NamedTuple):
    path: str
    content: str


class Waypost(NamedTuple):
    """A call of one of waypost's MCP tools."""

    tool: str
    arguments: dict


class Error(NamedTuple):
    status: int
    message: str


class Call(NamedTuple):
    name: str
    arguments: dict
    namespace: str = ""
    id: str = ""


class Request(NamedTuple):
    text: str
    """All that the user has said."""
    results: list
    """What the tools have given, as text."""
    turn: int
    """How many moves the model has made in this conversation."""
    tools: list
    everything: str = ""
    """The whole request, with the system prompt."""


class Gemini:
    end = ""

    def read(self, body):
        parts = [(c["role"], part) for c in body["contents"] for part in c["parts"]]
        return Request(
            "\n".join(part.get("text", "") for role, part in parts if role == "user"),
            [json.dumps(p["functionResponse"]) for _, p in parts if "functionResponse" in p],
            sum(content["role"] == "model" for content in body["contents"]),
            [f["name"] for t in body.get("tools", ()) for f in t.get("functionDeclarations", ())],
        )

    def call(self, move):
        match move:
            case Shell(command):
                return Call("run_shell_command", {"command": command})
            case Write(path, content):
                return Call("write_file", {"file_path": path, "content": content})
        return Call(f"mcp_waypost_{move.tool}", move.arguments)

    def events(self, move):
        if isinstance(move, Say):
            part = {"text": move.text}
            reason = {"done": "STOP", "cut": "MAX_TOKENS", "refused": "SAFETY"}[move.stop]
        else:
            part, reason = {"functionCall": {"name": move.name, "args": move.arguments}}, "STOP"
        usage = {
            "promptTokenCount": INPUT_TOKENS,
            "candidatesTokenCount": OUTPUT_TOKENS,
            "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS,
        }
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": reason}
        return [{"candidates": [candidate], "usageMetadata": usage}]


class ChatCompletions:
    end = "data: [DONE]\n\n"

    def read(self, body):
        def said(role):
            return [_text(m["content"]) for m in body["messages"] if m["role"] == role]

        tools = [tool["function"]["name"] for tool in body.get("tools", ())]
        return Request("\n".join(said("user")), said("tool"), len(said("assistant")), tools)

    def call(self, move):
        match move:
            case Shell(command):
                return Call("bash", {"command": command, "description": "Run it"})
            case Write(path, content):
                return Call("write", {"filePath": path, "content": content})
        return Call(f"waypost_{move.tool}", move.arguments)

    def events(self, move):
        if isinstance(move, Say):
            delta = {"content": move.text}
            reason = {"done": "stop", "cut": "length", "refused": "content_filter"}[move.stop]
        else:
            function = {"name": move.name, "arguments": json.dumps(move.arguments)}
            call = {"index": 0, "id": move.id, "type": "function", "function": function}
            delta, reason = {"tool_calls": [call]}, "tool_calls"
        usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
        return [
            {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]},
            {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage},
        ]


class Responses:
    end = ""

    def read(self, body):
        items = body["input"]
        tools = [t.get("name") for tool in body.get("tools", ()) for t in tool.get("tools", [tool])]
        return Request(
            "\n".join(_text(item["content"]) for item in items if item.get("role") == "user"),
            [_text(item["output"]) for item in items if item["type"] == "function_call_output"],
            sum(i["type"] == "function_call" or i.get("role") == "assistant" for i in items),
            tools,
        )

    def call(self, move):
        """Codex takes a patch that is given to its shell tool for an edit."""
        match move:
            case Shell(command):
                return Call("exec_command", {"cmd": command, "yield_time_ms": 30_000})
            case Write(path, content):
                lines = "".join(f"+{line}\n" for line in content.splitlines())
                patch = f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch"
                return Call("exec_command", {"cmd": f"apply_patch <<'EOF'\n{patch}\nEOF"})
        return Call(move.tool, move.arguments, "mcp__waypost")

    def events(self, move):
        usage = {
            "input_tokens": INPUT_TOKENS,
            "output_tokens": OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        }
        last = {"type": "response.completed", "response": {"id": "r", "usage": usage}}
        if isinstance(move, Say):
            content = [{"type": "output_text", "text": move.text}]
            item = {"type": "message", "role": "assistant", "content": content}
            if reason := {"cut": "max_output_tokens", "refused": "content_filter"}.get(move.stop):
                last["type"] = "response.incomplete"
                last["response"]["incomplete_details"] = {"reason": reason}
        else:
            item = {"type": "function_call", "call_id": move.id, "name": move.name}
            item["arguments"] = json.dumps(move.arguments)
            item |= {"namespace": move.namespace} if move.namespace else {}
        return [
            {"type": "response.created", "response": {"id": "r"}},
            {"type": "response.output_item.done", "item": item},
            last,
        ]


def wire_for(path):
    if path.endswith("/responses"):
        return Responses()
    return ChatCompletions() if path.endswith("/chat/completions") else Gemini()


def _text(content):
    if isinstance(content, list):
        return "\n".join(part.get("text", "") for part in content)
    return content or ""
