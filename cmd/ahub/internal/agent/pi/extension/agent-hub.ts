// Passes Pi's events to the launcher and does what that answers, in the terminal and in RPC mode alike.
import { type ExtensionAPI, type ExtensionContext, SettingsManager } from "@mariozechner/pi-coding-agent";
import { gateProviders } from "./gate.ts";
import { call } from "./launcher.ts";

export default async function (pi: ExtensionAPI) {
	const { tools, instructions } = await call("setup", {});
	const session = new AbortController();
	const fromHub = (content: string) => ({ customType: "agent-hub", content, display: true });
	const steer = (text?: string) => {
		if (text) pi.sendMessage(fromHub(text), { deliverAs: "steer" });
	};
	const gate = (_event: unknown, ctx: ExtensionContext) => gateProviders(ctx, steer);

	for (const tool of tools) {
		pi.registerTool({
			...tool,
			label: tool.name,
			executionMode: "sequential", // hub_task_done must not overtake the edit beside it
			async execute(_id, input, signal) {
				const { text, failed } = await call("hub_tool", { toolName: tool.name, input }, signal);
				if (failed) throw new Error(text);
				return { content: [{ type: "text", text }], details: {} };
			},
		});
	}

	async function obey(ctx: ExtensionContext) {
		for (;;) {
			const { prompt, interrupt } = await call("next_order", {}, session.signal);
			if (interrupt) ctx.abort();
			if (!prompt) continue;
			// Pi would tell nobody that it dropped the prompt. It runs no command that is sent this way.
			if (ctx.isIdle() && ctx.model && ctx.modelRegistry.hasConfiguredAuth(ctx.model)) pi.sendUserMessage(prompt);
			else await call("prompt_declined", { busy: !ctx.isIdle() });
		}
	}

	pi.on("session_start", async (event, ctx) => {
		gate(event, ctx);
		if (event.reason !== "reload") await call("session_started", { file: ctx.sessionManager.getSessionFile() });
		obey(ctx).catch((error) => session.signal.aborted || ctx.ui.notify(`agent-hub brings no more mail: ${error}`, "error"));
	});
	pi.on("session_shutdown", () => session.abort());
	pi.on("session_compact", async () => void (await call("context_replaced", {})));
	pi.on("session_tree", async () => void (await call("context_replaced", {})));

	// Pi resets its providers at times, so they are gated again before each kind of request.
	pi.on("context", gate);
	pi.on("session_before_compact", gate);
	pi.on("session_before_tree", gate);

	pi.on("before_agent_start", async (event) => {
		const { fact } = await call("prompted", {});
		return { systemPrompt: `${event.systemPrompt}\n\n${instructions}`, message: fact ? fromHub(fact) : undefined };
	});
	pi.on("agent_end", async (event, ctx) => {
		const message = event.messages.findLast((message) => message.role === "assistant");
		await call("run_ended", { message, retries: SettingsManager.create(ctx.cwd).getRetrySettings() });
	});

	// Pi blocks the tool if this throws.
	pi.on("tool_call", async (event, ctx) => {
		ctx.ui.setWorkingMessage("Waiting for agent-hub; `ahub status` shows what needs your approval");
		const { refusal, path } = await call("tool_call", event, ctx.signal).finally(() => ctx.ui.setWorkingMessage());
		if (refusal) return { block: true, reason: refusal };
		freeze(Object.assign(event.input, path ? { path } : {})); // or a later extension could change what was approved
	});
	pi.on("tool_result", async (event) => {
		const { fact, steer: mail } = await call("tool_result", event);
		steer(mail);
		if (fact) return { content: [...event.content, { type: "text", text: fact }] };
	});

	// Pi runs the command if this throws.
	pi.on("user_bash", async () => {
		const { refusal } = await call("user_bash", {}).catch((error) => ({ refusal: String(error) }));
		if (refusal) return { result: { output: refusal, exitCode: 1, cancelled: false, truncated: false } };
	});
}

function freeze(value: unknown) {
	if (value instanceof Object) Object.values(Object.freeze(value)).forEach(freeze);
}
