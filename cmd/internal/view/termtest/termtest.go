// Package termtest gives tests a pseudo-terminal, and the screen that a person
// would see on it.
package termtest

import (
	"io"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"golang.org/x/term"
)

// Terminal is a pseudo-terminal with an emulator at its far end.
type Terminal struct {
	// TTY is the end that a program is given.
	TTY *os.File

	t        *testing.T
	keyboard *os.File
	modes    *term.State

	mu     sync.Mutex
	screen *vt.Emulator
	raw    strings.Builder
}

// Open returns a terminal that lasts as long as the test.
func Open(t *testing.T, columns, rows int) *Terminal {
	t.Helper()
	keyboard, tty, err := pty.Open()
	if err != nil {
		t.Skip("no pseudo-terminal:", err)
	}
	terminal := &Terminal{TTY: tty, t: t, keyboard: keyboard, screen: vt.NewEmulator(columns, rows)}
	terminal.Resize(columns, rows)
	terminal.modes = terminal.currentModes()
	go func() { _, _ = io.Copy(display{terminal}, keyboard) }()
	go func() { _, _ = io.Copy(keyboard, terminal.screen) }() // answers to queries
	t.Cleanup(func() {
		_ = tty.Close()
		_ = keyboard.Close()
	})
	return terminal
}

type display struct{ *Terminal }

func (d display) Write(data []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.raw.Write(data)
	return d.screen.Write(data)
}

// Resize changes the window's size.
func (t *Terminal) Resize(columns, rows int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.screen.Resize(columns, rows)
	if err := pty.Setsize(t.keyboard, &pty.Winsize{Cols: uint16(columns), Rows: uint16(rows)}); err != nil {
		t.t.Fatal(err)
	}
}

// Type presses keys.
func (t *Terminal) Type(keys string) {
	if _, err := t.keyboard.WriteString(keys); err != nil {
		t.t.Fatal(err)
	}
}

// Raw returns every byte that has been sent to the terminal.
func (t *Terminal) Raw() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.raw.String()
}

// Text returns what has scrolled away, and then what is on the screen.
func (t *Terminal) Text() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var lines []string
	for _, line := range t.screen.Scrollback().Lines() {
		lines = append(lines, line.String())
	}
	lines = append(lines, strings.Split(t.screen.String(), "\n")...)
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return strings.TrimRight(strings.Join(lines, "\n"), "\n")
}

// Await waits until Text holds each of the phrases, and returns it.
func (t *Terminal) Await(phrases ...string) string {
	t.t.Helper()
	return t.await(strings.Join(phrases, `" and "`), func(text string) bool {
		for _, phrase := range phrases {
			if !strings.Contains(text, phrase) {
				return false
			}
		}
		return true
	})
}

// AwaitGone waits until Text no longer holds the phrase.
func (t *Terminal) AwaitGone(phrase string) {
	t.t.Helper()
	t.await("the end of "+phrase, func(text string) bool { return !strings.Contains(text, phrase) })
}

func (t *Terminal) await(what string, ready func(string) bool) string {
	t.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(5 * time.Millisecond) {
		text := t.Text()
		if ready(text) {
			return text
		}
		if time.Now().After(deadline) {
			t.t.Fatalf("waited in vain for \"%s\" on:\n%s", what, text)
		}
	}
}

// Finish returns the final Text, and fails the test unless the terminal is as a
// shell needs it.
func (t *Terminal) Finish() string {
	t.t.Helper()
	const prompt = "shell$"
	if _, err := t.TTY.WriteString(prompt); err != nil {
		t.t.Fatal(err)
	}
	text := t.Await(prompt)
	if !reflect.DeepEqual(t.modes, t.currentModes()) {
		t.t.Error("the terminal's modes were not restored")
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.screen.CursorHidden() {
		t.t.Error("the cursor was left hidden")
	}
	if !strings.HasSuffix("\n"+text, "\n"+prompt) {
		t.t.Errorf("the shell's prompt is not alone on the last line:\n%s", text)
	}
	return strings.TrimSuffix(text, prompt)
}

func (t *Terminal) currentModes() *term.State {
	modes, err := term.GetState(int(t.TTY.Fd()))
	if err != nil {
		t.t.Fatal(err)
	}
	return modes
}
