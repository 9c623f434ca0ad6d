// Puts the launcher before every model request. Pi's own hooks cannot refuse one, and miss its summaries.
import { randomUUID } from "node:crypto";
import { createAssistantMessageEventStream, getApiProviders } from "@mariozechner/pi-ai";
import type { Api, ApiStreamSimpleFunction, AssistantMessageEvent, Model } from "@mariozechner/pi-ai";
import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import { call } from "./launcher.ts";

type LastEvent = Extract<AssistantMessageEvent, { type: "done" | "error" }>;

// The providers outlive this module, which Pi loads again for each session.
const ungated = Symbol.for("agent-hub.ungated");
type Provider = { streamSimple: ApiStreamSimpleFunction; [ungated]?: ApiStreamSimpleFunction };

// Pi retries an error whose text looks transient, as one with "500" in it does. So this text is fixed.
const refused = "agent-hub refused this model request";
const heartbeatMs = 1000;

export function gateProviders(ctx: ExtensionContext, steer: (text?: string) => void) {
	for (const provider of getApiProviders() as Provider[]) {
		provider[ungated] ??= provider.streamSimple;
		provider.streamSimple = gated(provider[ungated], ctx, steer);
	}
}

function gated(send: ApiStreamSimpleFunction, ctx: ExtensionContext, steer: (text?: string) => void): ApiStreamSimpleFunction {
	return (model, context, options) => {
		const events = createAssistantMessageEventStream();
		const signal = options?.signal;
		const request = { id: randomUUID(), inTurn: signal !== undefined && signal === ctx.signal };
		const fail = (error: unknown) => failure(model, error, signal?.aborted ? "aborted" : "error");

		async function relay(): Promise<LastEvent> {
			if (request.inTurn) {
				const answered = context.messages.findLastIndex((message) => message.role === "assistant");
				await call("context", { news: context.messages.slice(answered + 1) });
			}
			signal?.throwIfAborted();
			const { refusal } = await call("model_request", request, signal);
			if (refusal) {
				ctx.ui.notify(refusal, "error");
				throw new Error(refused);
			}
			let beatAt = Date.now();
			// A retry inside the provider's library would be a request that nobody admitted.
			for await (const event of send(model, context, { ...options, maxRetries: 0 })) {
				if (event.type === "done" || event.type === "error") return event;
				events.push(event);
				if (Date.now() - beatAt >= heartbeatMs) {
					await call("streaming", {});
					beatAt = Date.now();
				}
			}
			throw new Error("the provider's stream ended without a result");
		}

		async function report(last: LastEvent) {
			const message = last.type === "done" ? last.message : last.error;
			steer((await call("model_response", { ...request, message })).steer);
			return last;
		}

		relay().catch(fail).then(report).catch(fail).then((last) => events.push(last));
		return events;
	};
}

function failure(model: Model<Api>, error: unknown, reason: "aborted" | "error"): LastEvent {
	const none = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
	return {
		type: "error",
		reason,
		error: {
			role: "assistant",
			content: [],
			api: model.api,
			provider: model.provider,
			model: model.id,
			usage: { ...none, totalTokens: 0, cost: { ...none, total: 0 } },
			stopReason: reason,
			errorMessage: error instanceof Error ? error.message : String(error),
			timestamp: Date.now(),
		},
	};
}
