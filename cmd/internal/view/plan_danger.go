package view

import (
	"fmt"
	"slices"

	"github.com/kloi/kloi/planner"
)

// drawDanger lists what stops the plan, then the data that it destroys.
func (pv *planView) drawDanger(p *page) {
	if pv.Count(planner.Blocked) > 0 {
		p.heading(danger.of("Blocked"))
		for _, s := range pv.Stacks {
			for _, blocker := range s.Blockers {
				p.prose(2, strong.of(s.ID+":"), blocker)
			}
		}
	}
	if len(pv.losses) == 0 {
		return
	}
	if pv.Destroy {
		p.heading(danger.of("Data that will be deleted"))
		var rows [][]span
		for _, loss := range pv.losses {
			rows = append(rows, []span{strong.of(loss.Address), faint.of(loss.Resource.Type)})
		}
		for _, row := range columns(rows) {
			p.item(2, bad.of("-"), row...)
		}
		return
	}
	p.heading(danger.of("Data loss"))
	for _, loss := range pv.losses {
		p.item(2, danger.of("!"), strong.of(loss.Address), faint.of("("+loss.Resource.Type+")"), plain.of(fate(loss.Resource)))
		label := "to allow it:"
		switch {
		case slices.Contains(pv.Allowed, loss.Address):
			label = "allowed by"
		case !loss.Certain:
			label = "to allow it, if it comes to that:"
		}
		p.command(4, plain.of(label), "--allow-data-loss "+shellWord(loss.Address))
	}
}

// dangerNames names everything that drawDanger would, in the least room.
func (pv *planView) dangerNames() []string {
	var names []string
	for _, s := range pv.Stacks {
		if s.Action == planner.Blocked {
			names = append(names, "blocked "+clean(s.ID))
		}
	}
	for _, loss := range pv.losses {
		names = append(names, "loss "+clean(loss.Address))
	}
	return names
}

// alarm says in one sentence how much data is at stake, if any.
func (pv *planView) alarm() string {
	certain := tally[bool]{}
	for _, loss := range pv.losses {
		certain[loss.Certain]++
	}
	lost := "Data will be lost in " + count(certain[true], "resource")
	switch {
	case len(pv.losses) == 0:
		return ""
	case certain[false] == 0:
		return lost + "."
	case certain[true] == 0:
		return "Data may be lost in " + count(certain[false], "resource") + "."
	}
	return fmt.Sprintf("%s, and may be in %d more.", lost, certain[false])
}
