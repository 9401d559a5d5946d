package aws

import (
	"context"
	"sync"
	"time"
)

// pollShare is the part of an account's rate that polls may take.
const pollShare = 0.4

// poller is the clock of all the waits in an account and region. It wakes them
// together, so that their reads share a listing, and no more often than the
// rate allows. Each wait reads with its own credentials.
type poller struct {
	pace    pace
	limiter *limiter

	mu    sync.Mutex
	seats map[*seat]struct{}
	timer *time.Timer
	// alarm is when the timer fires, or zero.
	alarm time.Time
	// rested is when the last round has been paid for.
	rested time.Time
}

// seat is one wait's place at the poller.
type seat struct {
	finder        *finder
	joined, woken time.Time
	// due is zero while the wait is awake.
	due time.Time
	// wake says whether the wait is the only one.
	wake chan bool
}

func newPoller(pace pace, limiter *limiter) *poller {
	return &poller{pace: pace, limiter: limiter, seats: map[*seat]struct{}{}}
}

func (p *poller) join(finder *finder) *seat {
	s := &seat{finder: finder, joined: time.Now(), woken: time.Now(), wake: make(chan bool, 1)}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.seats[s] = struct{}{}
	return s
}

func (p *poller) leave(s *seat) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.seats, s)
}

// next waits until the seat should poll, and reports whether it is alone.
func (p *poller) next(ctx context.Context, s *seat) (alone bool, err error) {
	p.mu.Lock()
	s.due = s.woken.Add(p.pace.interval(time.Since(s.joined)))
	p.ringBy(s.due)
	p.mu.Unlock()
	select {
	case alone = <-s.wake:
		return alone, nil
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

func (p *poller) ringBy(due time.Time) {
	if due.Before(p.rested) {
		due = p.rested
	}
	if !p.alarm.IsZero() && !due.Before(p.alarm) {
		return
	}
	if p.timer != nil {
		p.timer.Stop()
	}
	p.alarm, p.timer = due, time.AfterFunc(time.Until(due), p.ring)
}

// ring wakes the seats that are due, and with them those past half their interval.
func (p *poller) ring() {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	woken := map[*finder]int{}
	var earliest time.Time
	for s := range p.seats {
		switch {
		case s.due.IsZero():
		case now.Sub(s.woken) >= s.due.Sub(now):
			s.due, s.woken = time.Time{}, now
			s.wake <- len(p.seats) == 1
			woken[s.finder]++
		case earliest.IsZero() || s.due.Before(earliest):
			earliest = s.due
		}
	}
	calls := 0
	for finder, stacks := range woken {
		calls += finder.cost(stacks)
	}
	if p.pace.fixed == 0 {
		p.rested = now.Add(p.limiter.timeFor(float64(calls) / pollShare))
	}
	p.alarm = time.Time{}
	if !earliest.IsZero() {
		p.ringBy(earliest)
	}
}
