package view

import (
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

const frameInterval = 100 * time.Millisecond

// liveView keeps the board drawn below the lines that scroll away. It takes no
// input, so the terminal stays as it is: Ctrl-C and Ctrl-Z raise their signals,
// a run in the background is not stopped, and no query awaits an answer.
type liveView struct {
	program *tea.Program
	stream  *stream
	ended   chan struct{}
}

func startLive(c *console, b *board) *liveView {
	live := &liveView{c.program(liveModel{board: b}, tea.WithInput(nil)), c.stream, make(chan struct{})}
	go func() {
		defer close(live.ended)
		_ = c.run(live.program) // if it fails, lines are written without it
	}()
	return live
}

func (l *liveView) alive() bool {
	select {
	case <-l.ended:
		return false
	default:
		return true
	}
}

// printAbove sends a row at a time: bubbletea loses its place if it has to
// insert more rows than the screen has free.
func (l *liveView) printAbove(text string) {
	for row := range strings.Lines(ansi.Hardwrap(text, l.stream.width(), true)) {
		l.program.Println(strings.TrimSuffix(row, "\n") + ansi.ResetStyle)
	}
}

func (l *liveView) stop() {
	l.program.Send(wipe{})
	<-l.ended
	l.stream.write("\r" + ansi.EraseScreenBelow) // and with it an echoed ^C
}

type (
	tick struct{}
	wipe struct{}
)

type liveModel struct {
	board         *board
	width, height int
	ticks         int
	wiped         bool
}

func nextTick() tea.Cmd {
	return tea.Tick(frameInterval, func(time.Time) tea.Msg { return tick{} })
}

func (m liveModel) Init() tea.Cmd { return nextTick() }

func (m liveModel) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tick:
		// Drawing it all afresh now and then heals what a stray key has echoed.
		if m.ticks++; m.ticks%10 == 0 {
			return m, tea.Batch(nextTick(), tea.ClearScreen)
		}
		return m, nextTick()
	case wipe:
		m.wiped = true
		return m, tea.Quit
	}
	return m, nil
}

// View parks the cursor on an empty first line. However a resize rewraps the
// rows below, the next frame then starts in the right place.
func (m liveModel) View() tea.View {
	const spareRows = 4
	rows := []string{" "}
	if !m.wiped {
		rows = append(rows, m.board.frame(m.width-1, m.height-spareRows)...)
	}
	view := tea.NewView(strings.Join(rows, "\n"))
	view.Cursor = &tea.Cursor{Shape: tea.CursorUnderline}
	view.DisableBracketedPasteMode = true
	return view
}
