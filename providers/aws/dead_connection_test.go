//go:build interop

package aws_test

import (
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/providers/aws"
)

// mutable is a connection that can lose all that is written to it, as one does
// when a laptop changes its network.
type mutable struct {
	net.Conn
	lost *atomic.Bool
}

func (c mutable) Write(data []byte) (int, error) {
	if c.lost.Load() {
		return len(data), nil
	}
	return c.Conn.Write(data)
}

type firstIsMutable struct {
	net.Listener
	accepted, lost atomic.Bool
}

func (l *firstIsMutable) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err == nil && !l.accepted.Swap(true) {
		return mutable{conn, &l.lost}, nil
	}
	return conn, err
}

// This needs real sockets, and so takes ten real seconds.
func TestInteropADeadHTTP2ConnectionIsReplaced(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, (&request{action: "ListExports"}).ok(list("Exports")).body)
	}))
	listener := &firstIsMutable{Listener: server.Listener}
	server.Listener, server.EnableHTTP2 = listener, true
	server.StartTLS()
	defer server.Close()
	bundle := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("AWS_CA_BUNDLE", bundle)
	t.Setenv("AWS_ENDPOINT_URL", server.URL)
	pool := aws.New(aws.Options{})
	defer pool.Close()
	p := pool.Provider(providers.Target{Region: region})
	must(p.Exports(t.Context()))
	listener.lost.Store(true)
	if _, err := p.Exports(t.Context()); err != nil {
		t.Error(err)
	}
}
