package providers

import (
	"context"
	"time"
)

// Sleep waits until the time has passed or ctx is done, and returns ctx's error.
func Sleep(ctx context.Context, duration time.Duration) error {
	if duration > 0 {
		select {
		case <-time.After(duration):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
