package planner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kloi/kloi/graph/suggest"
	"github.com/kloi/kloi/state"
)

// A name on the command line that matches nothing is an error, yet the same
// command must finish a run that stopped part way. So state keeps what a run
// has used up, its consents and its deleted orphans, until that run succeeds.

// CheckConsents refuses a consent that matches nothing in a plan with changes,
// so that one cannot be left in a script to cover a later accident.
func (p *Planner) CheckConsents(plan *Plan, addresses []string) error {
	if !plan.Pending() {
		return nil
	}
	var known []string
	for _, loss := range plan.Losses() {
		known = append(known, loss.Address)
	}
	var errs []error
	for _, address := range addresses {
		excused := slices.ContainsFunc(plan.Stacks, func(s *Stack) bool {
			return s.mayLose(address) || slices.Contains(p.nodes[s.ID].record.Consents, address)
		})
		if !excused {
			errs = append(errs, fmt.Errorf("--allow-data-loss %s matches no loss in this plan, so remove it%s", address, suggest.Hint(address, known)))
		}
	}
	return errors.Join(errs...)
}

// mayLose reports whether the plan shows the loss, or says that it cannot show all.
func (s *Stack) mayLose(address string) bool {
	return strings.HasPrefix(address, s.ID+".") &&
		(len(s.Reasons) > 0 || slices.ContainsFunc(lossesOf(s.ID, s.Resources), func(loss Loss) bool { return loss.Address == address }))
}

// Begin returns the records to commit before a plan is carried out with these
// consents. They excuse the same addresses in CheckConsents, and allow no loss.
func (p *Planner) Begin(ctx context.Context, plan *Plan, addresses []string) []state.Record {
	var records []state.Record
	for _, s := range plan.Stacks {
		n := p.nodes[s.ID]
		given := filter(addresses, func(address string) bool { return s.mayLose(address) && !slices.Contains(n.record.Consents, address) })
		if len(given) > 0 && s.Work.Live != nil {
			record := p.recordOf(ctx, n)
			record.Consents = slices.Concat(record.Consents, given)
			records = append(records, n.keep(record).Record)
		}
	}
	return records
}

// Conclude returns what to commit and what to forget once a run has succeeded.
// To be forgotten are orphans that are gone or taken over, and stacks now external.
func (p *Planner) Conclude() (records []state.Record, forgotten []state.Key) {
	forgotten = slices.Clone(p.disowned)
	for _, n := range p.nodes {
		switch {
		case n.record.Key != n.key || n.region == nil || n.unreadable != nil || n.region.node(n.key.Name) != n:
		case n.def == nil && n.live.Load() == nil || n.external():
			forgotten = append(forgotten, n.key)
		case len(n.record.Consents) > 0:
			n.record.Consents = nil
			records = append(records, n.record)
		}
	}
	return records, forgotten
}
