// Package executor carries out a plan and emits events. It decides nothing:
// just before each stack is worked on, it asks the planner again.
package executor

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/kloi/kloi/graph"
	"github.com/kloi/kloi/planner"
	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/state"
)

// Ledger is the state file, under its lock.
type Ledger interface {
	Put(records ...state.Record) error
	Delete(keys ...state.Key) error
	// Share uploads what is waiting, if the state is shared.
	Share(ctx context.Context) error
}

// Executor carries out the plans of one planner.
type Executor struct {
	Planner  *planner.Planner
	Provider func(providers.Target) providers.Provider
	// Ledger is nil for a run that keeps no state.
	Ledger Ledger
	// Shell makes the command for a hook's line. If it is nil, no hook runs.
	Shell func(ctx context.Context, line string) *exec.Cmd
	// Simulated says that no Lambda function runs, so that there are no logs.
	Simulated bool
	// OnEvent may be nil.
	OnEvent func(Event)

	emitting sync.Mutex
	uploads  singleflight.Group
}

// Options say how a plan is carried out.
type Options struct {
	Consent planner.Consent
	// Parallel caps the stacks that are worked on at once; zero means no cap.
	Parallel int
	// Layered makes each layer wait for the whole one before.
	Layered bool
	// NoWait leaves an operation running if nothing is to follow it.
	NoWait bool
	// Exact fails a stack that has changed since the plan, in place of planning it again.
	Exact bool
}

// Run carries out a plan. Once ctx is done it starts nothing new, and stops
// following what is under way.
func (e *Executor) Run(ctx context.Context, plan *planner.Plan, options Options) *Report {
	stacks := slices.DeleteFunc(slices.Clone(plan.Stacks), func(s *planner.Stack) bool { return s.Action == planner.Orphan })
	// Nodes are places in the plan, so that the plan's order breaks ties.
	order, place := &graph.Graph[int]{}, map[string]int{}
	report := &Report{Format: planner.Format, Stacks: make([]Stack, len(stacks))}
	for i, s := range stacks {
		place[s.ID] = i
		order.Add(i)
		for _, need := range s.DependsOn {
			order.Need(i, place[need], "")
		}
		report.Stacks[i] = newResult(s)
	}
	e.emit(Began{stacks})

	skip := func(i int, why string) {
		report.Stacks[i].Result, report.Stacks[i].Error = Skipped, why
		e.emit(Finished{report.Stacks[i]})
	}
	_ = order.Walk(ctx, graph.Walker[int]{ // a plan has no cycles
		Parallel: options.Parallel, Layered: options.Layered,
		Visit: func(i int) bool {
			own := options
			own.NoWait = options.NoWait && len(order.Dependants(i)) == 0
			e.newJob(stacks[i], &report.Stacks[i], own).run(ctx)
			e.emit(Finished{report.Stacks[i]})
			return report.Stacks[i].Result.Succeeded()
		},
		Skip: func(i, failed int) {
			skip(i, fmt.Sprintf("it waits for %s, whose result is %s", stacks[failed].ID, report.Stacks[failed].Result))
		},
	})
	for i := range stacks {
		if report.Stacks[i].Result == "" {
			skip(i, "the run stopped before its turn: "+stopReason(ctx))
		}
	}
	report.Interrupted = ctx.Err() != nil && !report.Succeeded()
	report.Chain = chain(report.Stacks, order)
	return report
}

func newResult(s *planner.Stack) Stack {
	return Stack{ID: s.ID, Name: s.Name, Account: s.Account, Region: s.Region, Action: s.Action, Status: s.Status}
}

func stopReason(ctx context.Context) string {
	if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) {
		return cause.Error()
	}
	return "interrupted"
}

// chain follows, from the stack that ended last, whatever each one waited for longest.
func chain(stacks []Stack, order *graph.Graph[int]) []string {
	ended := make([]time.Time, len(stacks)) // a stack with no work ends when its needs do
	latest := func(among []int) (int, bool) {
		if len(among) == 0 {
			return 0, false
		}
		last := slices.MaxFunc(among, func(a, b int) int { return ended[a].Compare(ended[b]) })
		return last, !ended[last].IsZero()
	}
	for i, s := range stacks {
		if need, found := latest(order.Needs(i)); found && s.Ended.IsZero() {
			ended[i] = ended[need]
		} else {
			ended[i] = s.Ended
		}
	}
	var ids []string
	for i, found := latest(order.Nodes()); found; i, found = latest(order.Needs(i)) {
		if !stacks[i].Ended.IsZero() {
			ids = append(ids, stacks[i].ID)
		}
	}
	slices.Reverse(ids)
	return ids
}

func (e *Executor) emit(event Event) {
	if e.OnEvent != nil {
		e.emitting.Lock()
		defer e.emitting.Unlock()
		e.OnEvent(event)
	}
}

func (e *Executor) redact(text string) string { return e.Planner.Secrets.Redact(text) }

// commit writes what the planner says that the state file should hold of a stack.
func (e *Executor) commit(entry planner.Entry, err error) error {
	switch {
	case err != nil || entry.Same:
		return err
	case entry.Drop:
		return e.Commit(nil, []state.Key{entry.Key})
	}
	return e.Commit([]state.Record{entry.Record}, nil)
}

// Commit stores some records and forgets others, if the run keeps state.
func (e *Executor) Commit(records []state.Record, forgotten []state.Key) (err error) {
	if e.Ledger != nil && len(records) > 0 {
		err = e.Ledger.Put(records...)
	}
	if e.Ledger != nil && len(forgotten) > 0 && err == nil {
		err = e.Ledger.Delete(forgotten...)
	}
	return err
}
