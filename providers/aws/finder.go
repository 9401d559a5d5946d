package aws

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/kloi/kloi/providers"
)

const (
	// smallAccount is the number of pages that are worth reading for any two stacks.
	smallAccount = 3
	// readsAtOnce bounds the reads by name of one question.
	readsAtOnce = 32
)

// pageFunc reads one page of a listing, and returns the token of the next.
type pageFunc func(ctx context.Context, token *string) ([]reading, *string, error)

// finder reads stacks in as few calls as it can. Questions asked together share
// a listing when that is cheaper than a call for each stack; what the listing
// does not settle is read by name.
type finder struct {
	provider *provider
	page     pageFunc
	batcher  batcher[[]string, findings]
	// price is what the last listing cost, in calls.
	price  atomic.Int64
	denied atomic.Bool
}

// findings are the stacks found, by the names or ids asked for.
type findings struct {
	stacks  map[string]reading
	listing *listing
}

// listing is the pages read so far, by id, name and alias.
type listing struct {
	index    map[string]reading
	complete bool
}

func newFinder(p *provider, page pageFunc) *finder {
	f := &finder{provider: p, page: page}
	f.price.Store(2)
	f.batcher.gather, f.batcher.serve = f.gather, f.serve
	return f
}

// cost estimates the calls that it takes to read so many stacks.
func (f *finder) cost(stacks int) int {
	if f.denied.Load() {
		return stacks
	}
	return min(stacks, int(f.price.Load()))
}

func (f *finder) one(ctx context.Context, nameOrID string) (reading, error) {
	found, err := f.batcher.ask(ctx, []string{nameOrID})
	if err != nil {
		return reading{}, err
	}
	stack, ok := found.stacks[nameOrID]
	if !ok {
		return reading{}, noSuchStack(nameOrID)
	}
	return stack, nil
}

// gather takes the batch's first call from the limiter before the batch closes,
// so the scarcer calls are, the more questions share one.
func (f *finder) gather() context.Context {
	pool := f.provider.pool
	granted, err := f.provider.lane().limiter.acquire(pool.ctx, forStatus, false)
	if err != nil || providers.Sleep(pool.ctx, pool.pace.linger) != nil {
		return pool.ctx
	}
	return prepaid(pool.ctx, granted)
}

func (f *finder) serve(ctx context.Context, batch []*question[[]string, findings]) {
	wanted := map[string]bool{}
	for _, q := range batch {
		for _, name := range q.asked {
			wanted[name] = true
		}
	}
	listed := &listing{}
	var err error
	if f.cost(len(wanted)) < len(wanted) {
		listed, err = f.list(ctx, wanted)
	}
	var replies sync.WaitGroup
	for _, q := range batch {
		if errors.Is(err, providers.ErrCredentials) {
			q.reply(findings{}, err)
			continue
		}
		// After any other failure of the listing, reads by name may still work.
		replies.Go(func() {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(q.ctx, cancel)()
			q.reply(f.answer(ctx, q.asked, listed))
		})
	}
	replies.Wait()
}

// list reads pages for as long as that promises to be cheaper than reading the
// missing stacks by name. It empties wanted of those it finds.
func (f *finder) list(ctx context.Context, wanted map[string]bool) (*listing, error) {
	listed := &listing{index: map[string]reading{}}
	var token *string
	for pages := 1; ; pages++ {
		stacks, next, err := f.page(ctx, token)
		if err != nil {
			if errors.Is(err, providers.ErrDenied) {
				f.denied.Store(true)
			}
			return listed, err
		}
		for _, stack := range stacks {
			for _, key := range stack.keys() {
				listed.index[key] = stack
				delete(wanted, key)
			}
		}
		if token = next; token == nil {
			listed.complete = true
			f.price.Store(int64(pages))
			return listed, nil
		}
		if len(wanted) <= 1 || pages >= max(smallAccount, len(wanted)/2) {
			f.price.Store(int64(pages + len(wanted)))
			return listed, nil
		}
	}
}

func (f *finder) answer(ctx context.Context, names []string, listed *listing) (findings, error) {
	found := findings{map[string]reading{}, listed}
	var unsettled []string
	for _, name := range names {
		// A listing can be stale, or skip a stack as its pages shift. So it is not
		// believed when it lacks a stack that is known to have existed.
		if stack, ok := listed.index[name]; ok {
			found.stacks[name] = stack
		} else if !listed.complete || isID(name) || f.provider.hasSeen(name) {
			unsettled = append(unsettled, name)
		}
	}
	var mu sync.Mutex
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(readsAtOnce)
	for _, name := range unsettled {
		reads.Go(func() error {
			stack, err := f.provider.describe(ctx, name)
			if errors.Is(err, providers.ErrNotFound) {
				return nil
			}
			if err == nil {
				mu.Lock()
				defer mu.Unlock()
				found.stacks[name] = stack
			}
			return err
		})
	}
	return found, reads.Wait()
}

func noSuchStack(nameOrID string) error {
	return &callError{call: "stack " + shortName(nameOrID), message: "does not exist", kind: providers.ErrNotFound}
}
