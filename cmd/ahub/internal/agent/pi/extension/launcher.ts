// The calls that the launcher serves, on a socket beside this file. bridge.go is their other end.
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import type { AssistantMessage, Message, Tool } from "@mariozechner/pi-ai";
import type { ToolCallEvent, ToolResultEvent } from "@mariozechner/pi-coding-agent";

type Nothing = Record<string, never>;
type Verdict = { refusal?: string; path?: string };
type Addition = { fact?: string; steer?: string };
type ModelRequest = { id: string; inTurn: boolean };
type Retries = { enabled: boolean; maxRetries: number; baseDelayMs: number };

interface Calls {
	setup: [Nothing, { tools: Tool[]; instructions: string }];
	session_started: [{ file?: string }, Nothing];
	context_replaced: [Nothing, Nothing];
	next_order: [Nothing, { prompt?: string; interrupt?: boolean }];
	prompt_declined: [{ busy: boolean }, Nothing];
	prompted: [Nothing, Addition];
	context: [{ news: Message[] }, Nothing];
	model_request: [ModelRequest, Verdict];
	streaming: [Nothing, Nothing];
	model_response: [ModelRequest & { message: AssistantMessage }, Addition];
	tool_call: [ToolCallEvent, Verdict];
	hub_tool: [{ toolName: string; input: unknown }, { text: string; failed: boolean }];
	tool_result: [ToolResultEvent, Addition];
	user_bash: [Nothing, Verdict];
	run_ended: [{ message?: AssistantMessage; retries: Retries }, Nothing];
}

const socketPath = fileURLToPath(new URL("pi.sock", import.meta.url));

export function call<Name extends keyof Calls>(name: Name, args: Calls[Name][0], signal?: AbortSignal) {
	return new Promise<Calls[Name][1]>((resolve, reject) => {
		request({ socketPath, path: `/${name}`, method: "POST", agent: false, signal }, (response) => {
			const parse = (body: string) => (response.statusCode === 200 ? JSON.parse(body) : Promise.reject(new Error(body)));
			text(response).then(parse).then(resolve, reject);
		})
			.on("error", reject)
			.end(JSON.stringify(args));
	});
}
