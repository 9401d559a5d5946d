package planner

import (
	"fmt"
	"strings"

	"github.com/sergi/go-diff/diffmatchpatch"

	"github.com/kloi/kloi/providers/template"
)

const diffContext = 3

// TextDiff returns the hunks of a unified diff from the deployed template to
// the desired one. Each line starts with "@@", " ", "-" or "+". Line ends are
// ignored, as is text that AWS reads back as "?".
func (s *Stack) TextDiff() []string {
	before, after := splitLines(s.deployedText), splitLines(s.desiredText)
	unmask(before, after)
	lines := hunks(diffLines(before, after))
	for i, line := range lines {
		lines[i] = line[:1] + s.secrets.Redact(line[1:])
	}
	return lines
}

// Diff returns the hunks of a unified diff of two texts, as TextDiff does.
func Diff(before, after string) []string {
	return hunks(diffLines(splitLines(before), splitLines(after)))
}

func hunks(lines []string) []string {
	var out []string
	oldLine, newLine := 0, 0 // lines of each side that come before lines[at]
	for at := 0; at < len(lines); {
		if lines[at][0] == ' ' {
			at, oldLine, newLine = at+1, oldLine+1, newLine+1
			continue
		}
		lead := min(at, diffContext)
		hunk := lines[at-lead : hunkEnd(lines, at)]
		oldCount, newCount := countSides(hunk)
		oldLine, newLine = oldLine-lead, newLine-lead
		out = append(out, fmt.Sprintf("@@ -%s +%s @@", span(oldLine, oldCount), span(newLine, newCount)))
		out = append(out, hunk...)
		at, oldLine, newLine = at-lead+len(hunk), oldLine+oldCount, newLine+newCount
	}
	return out
}

func splitLines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimRight(line, "\r\n")+"\n")
	}
	return lines
}

// unmask puts back the lines of before that AWS damaged.
func unmask(before, after []string) {
	whole := map[string]string{}
	for _, line := range after {
		if masked := template.Mask(line); masked != line {
			whole[masked] = line
		}
	}
	for i, line := range before {
		if original, damaged := whole[line]; damaged {
			before[i] = original
		}
	}
}

func diffLines(before, after []string) []string {
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 0 // or the result would depend on the machine's load
	a, b, table := differ.DiffLinesToRunes(strings.Join(before, ""), strings.Join(after, ""))
	marks := map[diffmatchpatch.Operation]string{
		diffmatchpatch.DiffEqual: " ", diffmatchpatch.DiffDelete: "-", diffmatchpatch.DiffInsert: "+",
	}
	var lines []string
	for _, piece := range differ.DiffCharsToLines(differ.DiffMainRunes(a, b, false), table) {
		for line := range strings.Lines(piece.Text) {
			lines = append(lines, marks[piece.Type]+strings.TrimSuffix(line, "\n"))
		}
	}
	return lines
}

// hunkEnd returns the end of the hunk whose first edit is lines[first].
func hunkEnd(lines []string, first int) int {
	lastEdit := first
	for i := first; i < len(lines) && i-lastEdit <= 2*diffContext+1; i++ {
		if lines[i][0] != ' ' {
			lastEdit = i
		}
	}
	return min(len(lines), lastEdit+1+diffContext)
}

func countSides(hunk []string) (before, after int) {
	for _, line := range hunk {
		if line[0] != '+' {
			before++
		}
		if line[0] != '-' {
			after++
		}
	}
	return before, after
}

func span(linesBefore, count int) string {
	return fmt.Sprintf("%d,%d", linesBefore+min(count, 1), count)
}
