package view

import (
	"bufio"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/kloi/kloi/planner"
)

var (
	// ErrNoTerminal is the answer to every question when nobody can be asked.
	ErrNoTerminal = errors.New("there is no terminal to ask at")
	// ErrInterrupted is the answer to a question that Ctrl-C or the context ended.
	ErrInterrupted = errors.New("interrupted")
)

// Interactive reports whether a question can be shown and answered.
func (v *View) Interactive() bool {
	return v.stderr.stream.terminal != nil && asTerminal(v.options.Stdin) != nil
}

// Confirm asks a question to which only "y" or "yes" is a yes.
func (v *View) Confirm(ctx context.Context, question string) (bool, error) {
	answer, err := v.ask(ctx, func(p *page) { p.line(0, strong.of(question), plain.of("[y/N]")) })
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(answer)), err
}

// ConsentToLoss has each loss's address typed, and returns those that were. It
// stops at the first that is not.
func (v *View) ConsentToLoss(ctx context.Context, losses []planner.Loss) ([]string, error) {
	var allowed []string
	for _, loss := range losses {
		answer, err := v.ask(ctx, func(p *page) {
			stake := "Its data will be lost."
			if !loss.Certain {
				stake = "If so, its data will be lost."
			}
			p.line(0, strong.of(loss.Address), faint.of("("+loss.Resource.Type+")"), plain.of(fate(loss.Resource)+"."), danger.of(stake))
			p.line(0, plain.of("To allow that, type"), strong.of(loss.Address+":"))
		})
		if err != nil || answer != loss.Address {
			if answer != "" {
				v.Notice("That is not " + loss.Address + ", so the loss is not allowed.")
			}
			return allowed, err
		}
		allowed = append(allowed, loss.Address)
	}
	return allowed, nil
}

// MFA asks for a device's code, and again if the answer cannot be one.
func (v *View) MFA(ctx context.Context, serial string) (string, error) {
	question := "MFA code for " + serial + ":"
	for {
		answer, err := v.ask(ctx, func(p *page) { p.line(0, strong.of(question)) })
		code := strings.ReplaceAll(answer, " ", "")
		switch {
		case err != nil:
			return "", err
		case code == "":
			return "", errors.New("no MFA code was given")
		case len(code) == 6 && strings.Trim(code, "0123456789") == "":
			return code, nil
		}
		question = "A code has six digits. Try again:"
	}
}

// ask reads a line with the terminal's own editing, so Ctrl-C stays a signal.
// The end of input is an empty answer.
func (v *View) ask(ctx context.Context, question func(*page)) (answer string, err error) {
	err = v.converse(ctx, func(screen *stream) error {
		screen.write(v.unseen + strings.TrimSuffix(screen.render(question), "\n") + " ")
		v.unseen = ""
		typed := make(chan string, 1)
		go func() { typed <- readLine(v.options.Stdin) }()
		select {
		case <-ctx.Done():
			screen.write("\n")
			return ErrInterrupted
		case line := <-typed:
			if line == "" {
				screen.write("\n")
			}
			answer = strings.TrimSpace(line)
			return nil
		}
	})
	return answer, err
}

// readLine returns nothing of a line that was not ended with Enter.
func readLine(keyboard io.Reader) string {
	line, err := bufio.NewReader(keyboard).ReadString('\n')
	if err != nil {
		return ""
	}
	return line
}

// converse runs talk with the keyboard and the screen to itself.
func (v *View) converse(ctx context.Context, talk func(screen *stream) error) error {
	if !v.Interactive() {
		return ErrNoTerminal
	}
	v.asking.Lock()
	defer v.asking.Unlock()
	if ctx.Err() != nil {
		return ErrInterrupted
	}
	defer v.stderr.hold()()
	return talk(v.stderr.stream)
}
