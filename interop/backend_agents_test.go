package interop

import (
	"context"
	"iter"
	"net/http"

	a2a03 "github.com/a2aproject/a2a-go/a2a"
	srv03 "github.com/a2aproject/a2a-go/a2asrv"
	"github.com/a2aproject/a2a-go/a2asrv/eventqueue"
	a2a10 "github.com/a2aproject/a2a-go/v2/a2a"
	srv10 "github.com/a2aproject/a2a-go/v2/a2asrv"
)

// Each agent here, and backend_agent.mjs, answers "context" with a Message that
// holds its context id, "book" with a question and "fail" with a failed Task.
// Any other text completes a Task, whose artifact shows whether it had waited.

func artifactText(text string, waited bool) string {
	if waited {
		return "Booked " + text
	}
	return "Did " + text
}

type goAgent03 struct{ srv03.AgentExecutor }

func newGoAgent03() http.Handler { return srv03.NewJSONRPCHandler(srv03.NewHandler(goAgent03{})) }

func (goAgent03) Execute(ctx context.Context, r *srv03.RequestContext, queue eventqueue.Queue) error {
	say := func(text string) *a2a03.Message {
		return a2a03.NewMessage(a2a03.MessageRoleAgent, a2a03.TextPart{Text: text})
	}
	text := r.Message.Parts[0].(a2a03.TextPart).Text
	if text == "context" {
		return queue.Write(ctx, say(r.ContextID))
	}
	var events []a2a03.Event
	if r.StoredTask == nil {
		events = append(events, a2a03.NewSubmittedTask(r, r.Message))
	}
	end := a2a03.NewStatusUpdateEvent(r, a2a03.TaskStateCompleted, nil)
	switch text {
	case "book":
		end = a2a03.NewStatusUpdateEvent(r, a2a03.TaskStateInputRequired, say("Which day?"))
	case "fail":
		end = a2a03.NewStatusUpdateEvent(r, a2a03.TaskStateFailed, say("out of film"))
	default:
		events = append(events, a2a03.NewArtifactEvent(r, a2a03.TextPart{Text: artifactText(text, r.StoredTask != nil)}))
	}
	end.Final = true
	for _, event := range append(events, end) {
		if err := queue.Write(ctx, event); err != nil {
			return err
		}
	}
	return nil
}

type goAgent10 struct{ srv10.AgentExecutor }

func newGoAgent10() http.Handler { return srv10.NewJSONRPCHandler(srv10.NewHandler(goAgent10{})) }

func (goAgent10) Execute(_ context.Context, r *srv10.ExecutorContext) iter.Seq2[a2a10.Event, error] {
	say := func(text string) *a2a10.Message {
		return a2a10.NewMessage(a2a10.MessageRoleAgent, a2a10.NewTextPart(text))
	}
	return func(yield func(a2a10.Event, error) bool) {
		switch text := r.Message.Parts[0].Text(); {
		case text == "context":
			yield(say(r.ContextID), nil)
		case r.StoredTask == nil && !yield(a2a10.NewSubmittedTask(r, r.Message), nil):
		case text == "book":
			yield(a2a10.NewStatusUpdateEvent(r, a2a10.TaskStateInputRequired, say("Which day?")), nil)
		case text == "fail":
			yield(a2a10.NewStatusUpdateEvent(r, a2a10.TaskStateFailed, say("out of film")), nil)
		case yield(a2a10.NewArtifactEvent(r, a2a10.NewTextPart(artifactText(text, r.StoredTask != nil))), nil):
			yield(a2a10.NewStatusUpdateEvent(r, a2a10.TaskStateCompleted, nil), nil)
		}
	}
}
