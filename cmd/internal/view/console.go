package view

import (
	"sync"
	"sync/atomic"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	uv "github.com/charmbracelet/ultraviolet"
)

// console is stderr, which lines, the live view and prompts take turns at.
type console struct {
	stream  *stream
	environ uv.Environ
	// running is apart from mu, so that restore never waits for a writer.
	running atomic.Pointer[tea.Program]

	mu sync.Mutex
	// board is what the live view should show, and live is set while it does.
	board *board
	live  *liveView
	// held gathers what is written while a question is open.
	held    []string
	holding bool
}

// animated reports whether progress is a live view, and not plain lines.
func (c *console) animated() bool {
	return c.stream.capable && c.stream.colour && !switchedOn(c.environ, "CI")
}

func (c *console) draw(draw func(*page)) { c.write(c.stream.render(draw)) }

func (c *console) write(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.holding:
		c.held = append(c.held, text)
	case c.live != nil && c.live.alive():
		c.live.printAbove(text)
	default:
		c.stream.write(text)
	}
}

func (c *console) showLive(b *board) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.board = b
	c.settle()
}

func (c *console) hideLive() { c.showLive(nil) }

// settle starts or stops the live view, as board and holding call for.
func (c *console) settle() {
	wanted := c.board != nil && !c.holding
	switch {
	case wanted && c.live == nil:
		c.live = startLive(c, c.board)
	case !wanted && c.live != nil:
		c.live.stop()
		c.live = nil
	}
}

// hold leaves the stream to the caller alone, until release is called.
func (c *console) hold() (release func()) {
	set := func(holding bool) {
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, text := range c.held {
			c.stream.write(text)
		}
		c.held, c.holding = nil, holding
		c.settle()
	}
	set(true)
	return func() { set(false) }
}

// program prepares to run a model on the terminal. Signals stay the command's.
func (c *console) program(model tea.Model, input tea.ProgramOption) *tea.Program {
	profile := colorprofile.ASCII
	if c.stream.colour {
		profile = colorprofile.ANSI
	}
	return tea.NewProgram(model, input, tea.WithOutput(c.stream.terminal), tea.WithoutSignalHandler(),
		tea.WithEnvironment(c.environ), tea.WithColorProfile(profile))
}

func (c *console) run(program *tea.Program) error {
	c.running.Store(program)
	defer c.running.Store(nil)
	_, err := program.Run()
	return err
}

func (c *console) restore() {
	if program := c.running.Load(); program != nil {
		program.Kill()
	}
}
