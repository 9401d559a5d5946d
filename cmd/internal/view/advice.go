package view

import (
	"slices"

	"github.com/kloi/kloi/planner"
	"github.com/kloi/kloi/runtime/executor"
)

// advisedPlan returns a copy, since the plan itself may yet be carried out.
func (v *View) advisedPlan(plan *planner.Plan) *planner.Plan {
	advised := *plan
	advised.Stacks, advised.Unselected = slices.Clone(plan.Stacks), slices.Clone(plan.Unselected)
	for i, original := range plan.Stacks {
		s := *original
		s.Blockers, s.Reasons, s.Warnings = v.advised(s.Blockers), v.advised(s.Reasons), v.advised(s.Warnings)
		advised.Stacks[i] = &s
	}
	for i, note := range plan.Unselected {
		advised.Unselected[i].Text = v.options.Advise(note.Text)
	}
	return &advised
}

func (v *View) advisedReport(report *executor.Report) *executor.Report {
	advised := *report
	advised.Stacks = []executor.Stack{}
	for _, s := range report.Stacks {
		s.Error, s.Next, s.Notes = v.options.Advise(s.Error), v.options.Advise(s.Next), v.advised(s.Notes)
		advised.Stacks = append(advised.Stacks, s)
	}
	return &advised
}

func (v *View) advised(sentences []string) (advised []string) {
	for _, sentence := range sentences {
		advised = append(advised, v.options.Advise(sentence))
	}
	return advised
}
