package caddytest

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/caddyagententry/caddy-agent-entry/internal/visitor"
)

// Client returns a client for this Caddy's plain HTTP sites. It follows no
// redirect, and dials loopback whatever the host, so a site can have any name.
func (c *Caddy) Client() *http.Client {
	if c.clients.plain == nil {
		c.clients.plain = newClient(nil)
	}
	return c.clients.plain
}

// CAFile is the root certificate of this Caddy's local authority. It exists
// once an HTTPS site has started.
func (c *Caddy) CAFile() string {
	return filepath.Join(c.DataDir, "pki", "authorities", "local", "root.crt")
}

// TLSClient is Client for HTTPS sites, over HTTP/2. Caddy issues a site's
// certificate shortly after it starts, so the first handshakes may fail.
func (c *Caddy) TLSClient() *http.Client {
	c.t.Helper()
	if c.clients.secure == nil {
		pem, err := os.ReadFile(c.CAFile())
		if err != nil {
			c.t.Fatal(err)
		}
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(pem)
		c.clients.secure = newClient(&tls.Config{RootCAs: roots})
	}
	return c.clients.secure
}

// Door reads and verifies the card of the door at url. For an HTTPS door it
// first waits for the site's certificate.
func (c *Caddy) Door(url string) *visitor.Door {
	c.t.Helper()
	client := c.Client()
	if strings.HasPrefix(url, "https:") {
		client = c.TLSClient()
		Eventually(c.t, "a TLS handshake with "+url, func() bool {
			_, err := visitor.Do(c.t.Context(), client, http.MethodOptions, url, nil)
			return err == nil
		})
	}
	door, err := visitor.Find(c.t.Context(), client, url, time.Now())
	if err != nil {
		c.t.Fatal(err)
	}
	return door
}

// configured reports whether the first config is live. The admin API listens
// earlier, but holds this request until loading has ended.
func (c *Caddy) configured() bool {
	res, err := visitor.Do(c.t.Context(), c.Client(), http.MethodGet, "http://"+c.Admin+"/config/admin/listen", nil)
	return err == nil && res.Status == http.StatusOK && strings.Contains(string(res.Body), c.Admin)
}

type clients struct{ plain, secure *http.Client }

func (c clients) closeIdle() {
	for _, client := range []*http.Client{c.plain, c.secure} {
		if client != nil {
			client.CloseIdleConnections()
		}
	}
}

func newClient(config *tls.Config) *http.Client {
	return &http.Client{
		Timeout:       Patience,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			DialContext:         dialLoopback,
			TLSClientConfig:     config,
			ForceAttemptHTTP2:   true,
			DisableCompression:  true,
			MaxIdleConnsPerHost: 64,
		},
	}
}

func dialLoopback(ctx context.Context, network, address string) (net.Conn, error) {
	_, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	return new(net.Dialer).DialContext(ctx, network, net.JoinHostPort("127.0.0.1", port))
}
