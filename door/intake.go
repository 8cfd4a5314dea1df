package door

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/caddyagententry/caddy-agent-entry/internal/wire"
)

const (
	// Buffers over smallBody share maxHeld bytes. Smaller ones cost about what
	// their connection does, and are not counted, so no flood of large bodies
	// keeps an ordinary knock out.
	smallBody = 32 << 10
	maxHeld   = 32 << 20
	// maxSniffDepth bounds a decoder's stack while it waits for more of a body.
	maxSniffDepth = 64
)

// held is for the whole process, as memory is: more doors or a reload add none.
var held atomic.Int64

var errNoRoom = errors.New("too many large bodies are held")

// intake is as much of a body as has been read. Its memory follows the bytes
// that arrive, and not the length that a stranger declares.
type intake struct {
	from   io.Reader
	length int64 // as declared, or -1
	data   []byte
	err    error // why no more will be read

	sniffing bool
	charged  int64 // its part of held
}

// fill reads once.
func (in *intake) fill() {
	if len(in.data) == cap(in.data) {
		if in.err = in.grow(); in.err != nil {
			return
		}
	}
	n, err := in.from.Read(in.data[len(in.data):cap(in.data)])
	in.data, in.err = in.data[:len(in.data)+n], err
}

func (in *intake) grow() error {
	have := int64(len(in.data))
	if have > wire.MaxBody {
		return &http.MaxBytesError{Limit: wire.MaxBody}
	}
	size := max(2*have, 4<<10)
	if size >= wire.MaxBody {
		size = wire.MaxBody + 1
	}
	if have <= in.length && in.length < size {
		size = in.length + 1 // one more, for the read that finds the end
	}
	if size > smallBody {
		cost := size
		if in.sniffing {
			cost *= 3 // the decoder keeps a copy, in a buffer up to twice as large
		}
		more := cost - in.charged
		if held.Add(more) > maxHeld {
			held.Add(-more)
			return errNoRoom
		}
		in.charged = cost
	}
	in.data = append(make([]byte, 0, size), in.data...)
	return nil
}

func (in *intake) release() {
	if in.charged > 0 {
		held.Add(-in.charged)
	}
}

// releaseAfter is for bytes that a knock or the site goes on using.
func (in *intake) releaseAfter(request context.Context) {
	if charged := in.charged; charged > 0 && request.Done() != nil {
		context.AfterFunc(request, func() { held.Add(-charged) })
	} else {
		in.release()
	}
}

func (in *intake) timedOut() bool { return errors.Is(in.err, os.ErrDeadlineExceeded) }

func (in *intake) readAll() *refusal {
	if in.length > wire.MaxBody && !in.timedOut() {
		return bodyTooLarge
	}
	for in.err == nil {
		in.fill()
	}
	_, overLimit := errors.AsType[*http.MaxBytesError](in.err) // the door's or the site's
	switch {
	case len(in.data) > wire.MaxBody || overLimit:
		return bodyTooLarge
	case errors.Is(in.err, errNoRoom):
		return noRoom
	case in.timedOut():
		return bodyTooSlow
	case !errors.Is(in.err, io.EOF):
		return malformed
	}
	return nil
}

// replay reads an intake from its start, and fills it as needed.
type replay struct {
	in     *intake
	offset int
}

func (r *replay) Read(p []byte) (int, error) {
	for r.offset == len(r.in.data) {
		if r.in.err != nil {
			return 0, r.in.err
		}
		r.in.fill()
	}
	n := copy(p, r.in.data[r.offset:])
	r.offset += n
	return n, nil
}

// mayBeRPC looks for a jsonrpc member. It stops at the first sign that the body
// is the site's, so uploads and streams are not held up.
func (in *intake) mayBeRPC() bool {
	in.sniffing = true
	defer func() { in.sniffing = false }()
	limit := int64(wire.MaxBody + 1)
	if in.length > wire.MaxBody {
		limit = 4 << 10 // only a refusal is at stake, so a slow upload must not meet the deadline
	}
	dec := jsontext.NewDecoder(io.LimitReader(&replay{in: in}, limit), wire.Lenient...)
	if dec.PeekKind() != '{' {
		return false
	}
	for {
		_, read := dec.StackIndex(dec.StackDepth())
		isName := dec.StackDepth() == 1 && read%2 == 0
		token, err := dec.ReadToken()
		switch {
		case err != nil || dec.StackDepth() == 0:
			return false
		case isName && token.String() == "jsonrpc", dec.StackDepth() > maxSniffDepth:
			return true
		}
	}
}
