package caddytest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
)

// An Envelope is what a door posts to a responder. It is spelt out here, and
// not shared with the door, so that a renamed field fails a test.
type Envelope struct {
	Text         string  `json:"text"`
	Verified     bool    `json:"verified"`
	PeerDID      *string `json:"peer_did"`
	OwnerDID     *string `json:"owner_did"`
	Account      *string `json:"account"`
	FirstContact bool    `json:"first_contact"`
	ContextID    *string `json:"context_id"`
	Conversation string  `json:"conversation"`
	MsgID        string  `json:"msg_id"`
	ReplyTo      *string `json:"reply_to"`
	WireTS       int64   `json:"wire_ts"`
	ToDID        string  `json:"to_did"`
	ToAgent      string  `json:"to_agent"`
	WBADID       *string `json:"wba_did"`
	Rehearsal    bool    `json:"rehearsal"`
}

// An Answer is a responder's JSON answer.
type Answer struct {
	Text    string   `json:"text"`
	Outcome string   `json:"outcome,omitzero"`
	Skill   string   `json:"skill,omitzero"`
	Missing []string `json:"missing,omitzero"`
}

// Write sends the answer.
func (a Answer) Write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.MarshalWrite(w, a) // the door may have hung up
}

// A Call is one request that a Responder received.
type Call struct {
	Request  *http.Request // with its body already read
	Body     []byte
	Envelope Envelope // zero unless Body is one
}

// Echo answers with Echoed of the visitor's text.
func Echo(w http.ResponseWriter, call Call) {
	Answer{Text: Echoed(call.Envelope.Text), Outcome: "answered"}.Write(w)
}

// Echoed is the text with which Echo answers.
func Echoed(text string) string { return "You said: " + text }

// A Responder is a loopback HTTP server that records its requests. It can also
// stand in for a site's origin.
type Responder struct {
	URL string

	t     testing.TB
	mu    sync.Mutex
	calls []Call
}

// NewResponder serves until the test ends. It records each call before answer sees it.
func NewResponder(t testing.TB, answer func(http.ResponseWriter, Call)) *Responder {
	r := &Responder{t: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, err := io.ReadAll(req.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		call := Call{Request: req.Clone(req.Context()), Body: body}
		if json.Unmarshal(body, &call.Envelope) != nil {
			call.Envelope = Envelope{}
		}
		r.mu.Lock()
		r.calls = append(r.calls, call)
		r.mu.Unlock()
		answer(w, call)
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	r.URL = server.URL
	return r
}

// Calls returns the calls so far, oldest first.
func (r *Responder) Calls() []Call {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.calls)
}

// Last returns the newest call, and ends the test if there was none.
func (r *Responder) Last() Call {
	r.t.Helper()
	calls := r.Calls()
	if len(calls) == 0 {
		r.t.Fatal("the responder was never called")
	}
	return calls[len(calls)-1]
}
