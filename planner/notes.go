package planner

import (
	"fmt"
	"slices"
	"strings"
)

func (d *draft) block(format string, args ...any) { d.plan.block(format, args...) }

func (d *draft) warn(format string, args ...any) { d.plan.warn(format, args...) }

// doubt records something that only AWS can tell.
func (d *draft) doubt(format string, args ...any) { note(&d.plan.Reasons, format, args...) }

// cannotRead is a doubt that no memory could settle.
func (d *draft) cannotRead(format string, args ...any) {
	d.unread = true
	d.doubt(format, args...)
}

func (s *Stack) block(format string, args ...any) { note(&s.Blockers, format, args...) }

func (s *Stack) warn(format string, args ...any) { note(&s.Warnings, format, args...) }

// foresee records a failure that is certain, or only possible.
func (s *Stack) foresee(certain bool, format string, args ...any) {
	if certain {
		s.block(format, args...)
	} else {
		s.warn("it may fail: "+format, args...)
	}
}

func note(notes *[]string, format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(*notes, text) {
		*notes = append(*notes, text)
	}
}

// list joins names as prose.
func list(names []string) string {
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}
