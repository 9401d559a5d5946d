package cli

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

// slowStop is how long a stop may take before kloi says that it is under way.
const slowStop = time.Second

// catchSignals returns the requests to stop.
func catchSignals() chan os.Signal {
	// Caught, a closed pipe is only a write error. Ignoring it would do the same,
	// but hooks would inherit that.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	stops := make(chan os.Signal, 2)
	signal.Notify(stops, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(stops, syscall.SIGHUP)
	}
	return stops
}

// interrupt is Ctrl-C while the view holds the terminal, when no signal is sent.
func (w world) interrupt() {
	select {
	case w.signals <- os.Interrupt:
	default:
	}
}

// watchSignals cancels at the first request to stop, and exits at the second.
func (s *session) watchSignals(cancel func()) (stop func()) {
	done := make(chan struct{})
	go func() {
		var slow <-chan time.Time
		for stopping := false; ; {
			select {
			case <-done:
				return
			case <-slow:
				// Apart, so that a blocked terminal cannot hold up the second request.
				go s.view.Notice("Stopping. Interrupt again to leave at once.")
			case <-s.signals:
				if stopping {
					s.view.Restore()
					s.exit(int(exitFailure))
					return
				}
				stopping, slow = true, time.After(slowStop)
				cancel()
			}
		}
	}()
	return func() { close(done) }
}
