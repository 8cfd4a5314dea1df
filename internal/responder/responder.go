// Package responder calls a site's responder over HTTP.
package responder

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/caddyagententry/caddy-agent-entry/door"
	"github.com/caddyagententry/caddy-agent-entry/internal/textfile"
)

// DoorHeader carries the door's DID to the responder.
const DoorHeader = "Agent-Entry-Door"

// maxAnswer has room for the longest text with every byte escaped.
const maxAnswer = 1 << 20

// Config says how to call a responder.
type Config struct {
	URL       *url.URL
	Transport http.RoundTripper
	Timeout   time.Duration
	Header    http.Header
	// Signer, if set, signs each call as a Standard Webhook.
	Signer  *webhooks.Webhook
	DoorDID string
	Format  Format
	// Secrets are kept out of errors, as are the values in Header and URL.
	Secrets []string
}

// A Format turns a knock into calls to one kind of backend.
type Format interface {
	// TellsRehearsal reports whether the backend learns that a knock is a rehearsal.
	TellsRehearsal() bool
	ask(ctx context.Context, c *Client, k door.Knock) (door.Answer, error)
}

// Client is a door.Responder. It never retries and follows no redirect.
type Client struct {
	cfg      Config
	redactor *strings.Replacer
}

// New returns a client for cfg.
func New(cfg Config) *Client {
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/plain"}, "User-Agent": {"caddy-agent-entry"}}
	request := http.Request{Header: header}
	if user := cfg.URL.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	for name, values := range cfg.Header {
		header[http.CanonicalHeaderKey(name)] = values
	}
	header.Set(DoorHeader, cfg.DoorDID)
	redactor := newRedactor(cfg, header.Get("Authorization"))
	cfg.Header = header
	return &Client{cfg, redactor}
}

// NewTransport returns a transport for a responder that is called directly. It
// uses no proxy from the environment: a knock goes only where the owner said.
func NewTransport() *http.Transport {
	return &http.Transport{
		DialContext:            (&net.Dialer{KeepAlive: 30 * time.Second}).DialContext,
		ForceAttemptHTTP2:      true,
		DisableCompression:     true,
		MaxIdleConnsPerHost:    256,
		MaxResponseHeaderBytes: 256 << 10,
		// Node and uvicorn close an idle connection after 5 s. A knock that met
		// one closing could not be retried.
		IdleConnTimeout: 4 * time.Second,
	}
}

// Respond implements door.Responder.
func (c *Client) Respond(ctx context.Context, k door.Knock) (door.Answer, error) {
	call, cancel := context.WithTimeout(ctx, c.cfg.Timeout)
	defer cancel()
	answer, err := c.cfg.Format.ask(call, c, k)
	switch {
	case err == nil:
		return answer, nil
	case ctx.Err() != nil:
		return door.Answer{}, fmt.Errorf("the visitor left before the responder answered: %w", ctx.Err())
	case errors.Is(err, errStillWorking):
		return door.Answer{}, fmt.Errorf("%w at the timeout of %s", err, c.cfg.Timeout)
	case call.Err() != nil:
		return door.Answer{}, fmt.Errorf("the responder did not answer within its timeout of %s", c.cfg.Timeout)
	}
	return door.Answer{}, err
}

// response is a whole 2xx response.
type response struct {
	media string
	body  []byte
}

func (r response) isJSON() bool {
	return r.media == "application/json" || strings.HasSuffix(r.media, "+json")
}

// post makes one call. Its errors leave out the URL, which may hold a token.
func (c *Client) post(ctx context.Context, body []byte, extra http.Header) (response, error) {
	req := (&http.Request{
		Method: http.MethodPost, URL: c.cfg.URL, Host: c.cfg.Header.Get("Host"), Header: c.cfg.Header.Clone(),
		Body: io.NopCloser(bytes.NewReader(body)), ContentLength: int64(len(body)),
		// The transport uses this only when it knows that the responder saw nothing.
		GetBody: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil },
	}).WithContext(ctx)
	delete(req.Header, "Host")
	maps.Copy(req.Header, extra)
	if c.cfg.Signer != nil {
		id, now := "msg_"+rand.Text(), time.Now()
		signature, err := c.cfg.Signer.Sign(id, now, body)
		if err != nil {
			return response{}, err
		}
		req.Header.Set(webhooks.HeaderWebhookID, id)
		req.Header.Set(webhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
		req.Header.Set(webhooks.HeaderWebhookSignature, signature)
	}
	res, err := c.cfg.Transport.RoundTrip(req)
	if err != nil {
		return response{}, fmt.Errorf("calling the responder: %w", err)
	}
	defer res.Body.Close()
	return c.readResponse(res)
}

// streams are the media types of an answer that comes in pieces, and may never end.
var streams = []string{"text/event-stream", "application/x-ndjson", "application/jsonl"}

func (c *Client) readResponse(res *http.Response) (response, error) {
	media, _, _ := mime.ParseMediaType(res.Header.Get("Content-Type"))
	switch res.StatusCode / 100 {
	case 2:
	case 3:
		return response{}, fmt.Errorf("the responder answered with a redirect (HTTP %d), which is not followed; configure its final address", res.StatusCode)
	default:
		return response{}, c.statusError(res, media)
	}
	if slices.Contains(streams, media) {
		return response{}, fmt.Errorf("the responder answered with a stream (%s), which the door did not ask for; turn its streaming off", media)
	}
	body, err := io.ReadAll(io.LimitReader(res.Body, maxAnswer+1))
	switch {
	case err != nil:
		return response{}, fmt.Errorf("the responder's answer was cut off: %w", err)
	case len(body) > maxAnswer:
		return response{}, errors.New("the responder's answer is too large: the limit is 1 MiB, with 65536 bytes of text")
	case len(body) == 0:
		return response{}, errors.New("the responder's answer is empty")
	case res.Header.Get("Content-Encoding") != "" && !strings.EqualFold(res.Header.Get("Content-Encoding"), "identity"):
		return response{}, errors.New("the responder compressed its answer, which the door did not ask for")
	}
	// A PHP file saved with a byte order mark sends it ahead of its output.
	body, err = textfile.Decode(body)
	return response{media, body}, err
}
