package pi

import (
	"context"
	"io"
	"net/http"

	"ahub/protocol/codec"
)

// nothing is the arguments or the result of a call that has none.
type nothing struct{}

// verdict answers a call that asks for leave.
type verdict struct {
	Refusal string `json:"refusal,omitzero"`
	Path    string `json:"path,omitzero"` // the file that a tool is to use, with its links resolved
}

// addition is text for the model's context.
type addition struct {
	Fact  string `json:"fact,omitzero"`
	Steer string `json:"steer,omitzero"`
}

// routes serves the calls that extension/launcher.ts declares.
func (a *adapter) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /setup", answer(describeSetup))
	mux.Handle("POST /session_started", hear(a.sessionStarted))
	mux.Handle("POST /context_replaced", hear(a.contextReplaced))
	mux.Handle("POST /next_order", answerOrFail(a.nextOrder))
	mux.Handle("POST /prompt_declined", hear(a.promptDeclined))
	mux.Handle("POST /prompted", answer(a.prompted))
	mux.Handle("POST /context", hear(a.readBack))
	mux.Handle("POST /model_request", answer(a.modelRequest))
	mux.Handle("POST /streaming", hear(a.streaming))
	mux.Handle("POST /model_response", answer(a.modelResponse))
	mux.Handle("POST /tool_call", answer(a.toolCall))
	mux.Handle("POST /hub_tool", answer(a.hubTool))
	mux.Handle("POST /tool_result", answer(a.toolResult))
	mux.Handle("POST /user_bash", answer(a.userBash))
	mux.Handle("POST /run_ended", hear(a.runEnded))
	return mux
}

func hear[In any](handle func(In)) http.Handler {
	return answer(func(_ context.Context, in In) nothing {
		handle(in)
		return nothing{}
	})
}

func answer[In, Out any](handle func(context.Context, In) Out) http.Handler {
	return answerOrFail(func(ctx context.Context, in In) (Out, error) { return handle(ctx, in), nil })
}

// answerOrFail gives handle a context that ends when the extension stops waiting.
func answerOrFail[In, Out any](handle func(context.Context, In) (Out, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var in In
		var out Out
		body, err := io.ReadAll(r.Body)
		if err == nil {
			err = codec.Unmarshal(body, &in)
		}
		if err == nil {
			out, err = handle(r.Context(), in)
		}
		if err == nil {
			body, err = codec.Marshal(out)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		_, _ = w.Write(body)
	})
}
