package view

import (
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/kloi/kloi/runtime/executor"
)

// frame draws the board in no more than the given room. It is empty when
// nothing is running or queued.
func (b *board) frame(width, height int) []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	var queued []*job
	results := tally[executor.Result]{}
	for _, j := range b.planned {
		if j.result != "" {
			results[j.result]++
		} else if j.began.IsZero() {
			queued = append(queued, j)
		}
	}
	if len(b.running)+len(queued) == 0 || height < 1 {
		return nil
	}

	// What runs comes first, but the queue keeps a few rows.
	const queueRows = 5
	room := height - 1
	forRunning := min(len(b.running), room-min(len(queued), queueRows, room/3))
	forQueued := min(len(queued), queueRows, room-forRunning)
	running, moreRunning := fit(b.running, forRunning, "running")
	waiting, moreQueued := fit(queued, forQueued, "queued")

	// The names of all jobs set the column, so that it stays put.
	nameWidth := 0
	for _, j := range b.jobs {
		nameWidth = max(nameWidth, min(plain.of(j.id).width(), width/3))
	}
	p := &page{colour: true}
	for _, j := range running {
		p.line(0, b.runningRow(j, nameWidth, width)...)
	}
	if moreRunning != "" {
		p.line(2, faint.of(moreRunning))
	}
	for _, j := range waiting {
		state := "queued"
		if behind := b.behind(j); len(behind) > 0 {
			state += " behind " + some(behind, 2)
		}
		p.line(0, faint.of("·"), nameCell(faint, j.id, nameWidth), faint.of(state))
	}
	if moreQueued != "" {
		p.line(2, faint.of(moreQueued))
	}
	p.line(0, b.footer(results, len(queued))...)

	lines := strings.Split(strings.TrimSuffix(p.String(), "\n"), "\n")
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, width, "…")
	}
	return lines
}

// fit returns the jobs that get a row, and a last row that counts the others.
func fit(jobs []*job, rows int, state string) (shown []*job, more string) {
	if len(jobs) <= rows || rows == 0 {
		return jobs[:min(rows, len(jobs))], ""
	}
	return jobs[:rows-1], fmt.Sprintf("and %d more %s", len(jobs)-rows+1, state)
}

// nameCell cuts a long id at its start, since ids tend to differ at the end.
func nameCell(look tone, id string, width int) span {
	name := look.of(id)
	if over := name.width() - width; over > 0 {
		name.text = ansi.TruncateLeft(name.text, over+1, "…")
	}
	return name.padded(width)
}

func (b *board) runningRow(j *job, nameWidth, width int) []span {
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	elapsed := max(0, b.now().Sub(j.began))
	look := active
	if j.phase == "rolling back" {
		look = caution
	}
	cells, filled, counted := min(20, width/10), 0, ""
	if total := j.total(); total > 0 {
		filled, counted = cells*j.done/total, fmt.Sprintf("%d/%d", j.done, total)
	}
	doing := j.doing()
	if width < 75 && len(j.busy) > 0 { // the resource matters more than the verb
		doing = strings.TrimPrefix(doing, j.verb+" ")
	}
	bar := look.of(strings.Repeat("█", filled) + strings.Repeat("░", cells-filled))
	// Events are read last when calls are scarce. Meanwhile 0/4 would be a guess.
	if !j.heard && j.aside == "" && j.expected > 0 && elapsed >= 3*time.Second {
		bar, counted, doing = faint.of(strings.Repeat("·", cells)), fmt.Sprintf("?/%d", j.expected), doing+", no events read yet"
	}
	return []span{
		look.of(string(spinner[int(elapsed/frameInterval)%len(spinner)])),
		nameCell(strong, j.id, nameWidth),
		bar,
		plain.of(fmt.Sprintf("%5s", counted)),
		faint.of(fmt.Sprintf("%5s", took(elapsed.Truncate(frameInterval)))),
		plain.of(doing),
	}
}

func (b *board) footer(results tally[executor.Result], queued int) []span {
	ended := 0
	for _, n := range results {
		ended += n
	}
	var spans []span
	if len(b.planned) > 0 {
		spans = append(spans, strong.of(fmt.Sprintf("%d/%d done,", ended, len(b.planned))))
	}
	if failed := results[executor.Failed]; failed > 0 {
		spans = append(spans, danger.of(fmt.Sprintf("%d failed,", failed)))
	}
	spans = append(spans, plain.of(fmt.Sprintf("%d running,", len(b.running))))
	if queued > 0 {
		spans = append(spans, plain.of(fmt.Sprintf("%d queued,", queued)))
	}
	return append(spans, plain.of(took(b.now().Sub(b.began).Truncate(frameInterval))))
}
