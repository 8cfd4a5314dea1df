package responder

import (
	"container/list"
	"sync"
	"sync/atomic"
)

const (
	maxThreads = 10_000
	// maxThreadID bounds each id that an agent has the door remember.
	maxThreadID = 256
)

// Threads is what a door remembers of one A2A agent: its version, and where the
// latest conversations stand. The zero value is ready for use.
type Threads struct {
	dialect atomic.Pointer[dialect]

	mu     sync.Mutex
	byName map[string]*list.Element
	recent list.List // of thread, newest first
}

// A thread is a conversation as the agent knows it.
type thread struct {
	conversation string
	contextID    string
	// taskID is a task that waits for input, or "".
	taskID string
}

func newThread(conversation string) thread {
	return thread{conversation: conversation, contextID: conversation}
}

func (t *Threads) get(conversation string) thread {
	t.mu.Lock()
	defer t.mu.Unlock()
	if e := t.byName[conversation]; e != nil {
		return e.Value.(thread)
	}
	return newThread(conversation)
}

// put takes room only for a thread that get could not make anew.
func (t *Threads) put(th thread) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.remove(t.byName[th.conversation])
	if th == newThread(th.conversation) || max(len(th.contextID), len(th.taskID)) > maxThreadID {
		return
	}
	if t.byName == nil {
		t.byName = map[string]*list.Element{}
	}
	t.byName[th.conversation] = t.recent.PushFront(th)
	if t.recent.Len() > maxThreads {
		t.remove(t.recent.Back())
	}
}

func (t *Threads) remove(e *list.Element) {
	if e != nil {
		delete(t.byName, t.recent.Remove(e).(thread).conversation)
	}
}
