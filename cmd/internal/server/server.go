// Package server is the kloi-server command: its flags, and the engine on a socket.
package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"github.com/kloi/kloi/providers/engine"
)

const (
	callsPath = "/_kloi/calls"

	headerTimeout   = 10 * time.Second
	requestTimeout  = 2 * time.Minute
	idleTimeout     = 2 * time.Minute
	shutdownTimeout = 5 * time.Second
	maxHeaderBytes  = 64 << 10
	gcPercent       = 300
)

// Main serves until SIGINT or SIGTERM, and returns the exit code. An empty
// version is taken from the build.
func Main(version string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if info, ok := debug.ReadBuildInfo(); ok {
		version = cmp.Or(version, info.Main.Version)
	}
	if err := run(ctx, os.Args[1:], version, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		return 1
	}
	return 0
}

func run(ctx context.Context, args []string, version string, stdout io.Writer) error {
	var f flags
	answered := false
	parser, err := kong.New(&f, kong.Name("kloi-server"), kong.Description("Serve a CloudFormation API, with simulated or real resources."),
		kong.Vars{"version": "kloi-server " + version}, kong.Writers(stdout, stdout), kong.Exit(func(int) { answered = true }))
	if err != nil {
		return err
	}
	if _, err := parser.Parse(args); answered {
		return nil
	} else if err != nil {
		return fmt.Errorf("%w; see kloi-server --help", err)
	}
	host, _, err := net.SplitHostPort(f.Listen)
	if err != nil {
		return fmt.Errorf("--listen %s: write HOST:PORT, as in 127.0.0.1:4599", f.Listen)
	}
	options, err := f.options(ctx, isLoopback(host))
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", f.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer listener.Close()
	address := "http://" + listener.Addr().String()
	options.URL = cmp.Or(options.URL, address)
	e, err := engine.Open(filepath.Join(f.Data, "engine.db"), options)
	if err != nil {
		return err
	}
	// The stacks are on disk, so the heap is small and would be collected every few calls.
	defer debug.SetGCPercent(debug.SetGCPercent(gcPercent))
	fmt.Fprintln(stdout, "listening on", address)
	return errors.Join(serve(ctx, listener, handler(e, len(options.Keys) > 0)), e.Close())
}

func serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler: handler, MaxHeaderBytes: maxHeaderBytes,
		ReadHeaderTimeout: headerTimeout, ReadTimeout: requestTimeout, WriteTimeout: requestTimeout, IdleTimeout: idleTimeout,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}

// handler keeps an open server to callers that name it by a loopback address. A
// web page that has rebound its own name to this machine cannot.
func handler(e *engine.Engine, hasKeys bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		local := isLoopback(hostOf(r.Host)) && isLoopback(hostOf(r.RemoteAddr))
		switch {
		case !local && (!hasKeys || r.URL.Path == callsPath):
			http.Error(w, "Call this server from its own machine, as 127.0.0.1 or localhost.", http.StatusForbidden)
		case r.URL.Path == callsPath && r.Method == http.MethodGet:
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(e.Calls()) // a caller that has gone needs no answer
		default:
			e.ServeHTTP(w, r)
		}
	})
}

func hostOf(address string) string {
	if host, _, err := net.SplitHostPort(address); err == nil {
		return host
	}
	return strings.Trim(address, "[]")
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }
