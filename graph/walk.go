package graph

import (
	"cmp"
	"context"
)

// Walker says how to walk a graph.
type Walker[N cmp.Ordered] struct {
	// Parallel caps the visits under way at once. Zero means no cap.
	Parallel int
	// Layered makes each layer wait for the whole one before.
	Layered bool
	// Visit does one node's work, on a goroutine of its own, and reports success.
	Visit func(node N) bool
	// Skip, if set, is told of each node that cannot start because failed did
	// not succeed.
	Skip func(node, failed N)
}

// Walk visits each node as soon as all that it needs has succeeded. Once ctx
// is done it starts nothing new. It returns when no visit is under way. The
// error is a *CycleError.
func (g *Graph[N]) Walk(ctx context.Context, w Walker[N]) error {
	frontier, err := g.Frontier(w.Layered)
	if err != nil {
		return err
	}
	type ending struct {
		node N
		ok   bool
	}
	endings := make(chan ending)
	for running := 0; ; running-- {
		for ctx.Err() == nil && (w.Parallel == 0 || running < w.Parallel) {
			node, ok := frontier.Next()
			if !ok {
				break
			}
			running++
			go func() { endings <- ending{node, w.Visit(node)} }()
		}
		if running == 0 {
			return nil
		}
		end := <-endings
		if end.ok {
			frontier.Done(end.node)
			continue
		}
		for _, node := range frontier.Fail(end.node) {
			if w.Skip != nil {
				w.Skip(node, end.node)
			}
		}
	}
}
