package view

import (
	"slices"
	"strings"
)

// lineDiff is one hunk, from the first line that differs to the last.
func lineDiff(before, after string) []string {
	a, b := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	var lines []string
	for _, line := range a {
		lines = append(lines, "-"+strings.TrimSuffix(line, "\n"))
	}
	for _, line := range b {
		lines = append(lines, "+"+strings.TrimSuffix(line, "\n"))
	}
	return lines
}
