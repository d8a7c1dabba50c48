// Written by `waypost init --hooks`, which replaces it. It hands opencode's events to the hook.
import { execFile } from "node:child_process";

const HOOK = [];

export const Waypost = async ({ directory }) => {
  const ask = (hook_event_name, session_id, rest) =>
    new Promise((resolve) => {
      const options = { cwd: directory, timeout: 10_000 };
      const hook = execFile(HOOK[0], HOOK.slice(1), options, (error, answer) => {
        try {
          resolve(JSON.parse(answer).hookSpecificOutput ?? {});
        } catch {
          resolve({}); // no failure of the hook may block the work
        }
      });
      hook.stdin.on("error", () => {});
      hook.stdin.end(JSON.stringify({ hook_event_name, session_id, cwd: directory, ...rest }));
    });
  const briefings = new Map();

  return {
    event: async ({ event }) => {
      if (event.type === "session.compacted") briefings.delete(event.properties.sessionID);
    },
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      if (!sessionID) return;
      if (!briefings.has(sessionID)) briefings.set(sessionID, ask("SessionStart", sessionID));
      const { additionalContext } = await briefings.get(sessionID);
      if (additionalContext) output.system.push(additionalContext);
    },
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      if (tool !== "bash") return;
      const answer = await ask("PreToolUse", sessionID, { tool_name: tool, tool_input: args });
      if (answer.permissionDecision === "deny") throw new Error(answer.permissionDecisionReason);
    },
    "tool.execute.after": async ({ tool, sessionID, args }, output) => {
      await ask(output?.metadata?.exit ? "PostToolUseFailure" : "PostToolUse", sessionID, {
        tool_name: tool.replace(/^waypost_/, "mcp__waypost__"),
        tool_input: args,
        tool_response: tool.startsWith("waypost_") ? output : null,
      });
    },
  };
};
