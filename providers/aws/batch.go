package aws

import (
	"context"
	"slices"
	"sync"
	"time"
)

// batchPatience is how long a slow batch holds up the next.
const batchPatience = 2 * time.Second

// batcher answers the questions that are asked at about the same time together.
// A batch starts after all its questions were asked, so no answer is older than
// its question.
type batcher[Q, A any] struct {
	// gather waits until a batch can start, and returns the context to serve it in.
	gather func() context.Context
	// serve replies to every question.
	serve func(context.Context, []*question[Q, A])

	mu      sync.Mutex
	pending []*question[Q, A]
	running bool
}

type question[Q, A any] struct {
	ctx   context.Context
	asked Q
	flight[A]
}

func (q *question[Q, A]) reply(answer A, err error) {
	q.value, q.err = answer, err
	close(q.done)
}

func (b *batcher[Q, A]) ask(ctx context.Context, asked Q) (A, error) {
	q := &question[Q, A]{ctx: ctx, asked: asked, flight: flight[A]{done: make(chan struct{})}}
	b.mu.Lock()
	b.pending = append(b.pending, q)
	if !b.running {
		b.running = true
		go b.run()
	}
	b.mu.Unlock()
	return q.wait(ctx)
}

func (b *batcher[Q, A]) run() {
	for more := true; more; {
		ctx := b.gather()
		b.mu.Lock()
		batch := slices.DeleteFunc(b.pending, func(q *question[Q, A]) bool { return q.ctx.Err() != nil })
		b.pending = nil
		b.mu.Unlock()

		served := make(chan struct{})
		go func() {
			defer close(served)
			b.serve(ctx, batch)
		}()
		select {
		case <-served:
		case <-time.After(batchPatience):
		}

		b.mu.Lock()
		more = len(b.pending) > 0
		b.running = more
		b.mu.Unlock()
	}
}
