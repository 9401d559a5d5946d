// Package view is everything that kloi prints or asks.
package view

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/kloi/kloi/graph"
	"github.com/kloi/kloi/planner"
	"github.com/kloi/kloi/runtime/executor"
	"github.com/kloi/kloi/runtime/project"
)

type Format string

const (
	Text     Format = "text"
	JSON     Format = "json"
	Markdown Format = "markdown"
	Dot      Format = "dot"
	Mermaid  Format = "mermaid"
)

type Options struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Environ        []string
	Format         Format
	Redact         func(string) string
	Interrupt      func()
	Now            func() time.Time
}

type View struct{}

var (
	ErrNoTerminal  = errors.New("there is no terminal to ask at")
	ErrInterrupted = errors.New("interrupted")
)

type PlanOptions struct {
	Diff, Destroy, Run bool
	Allowed            []string
}

type Progress struct{}

func New(Options) *View                                { return &View{} }
func (v *View) Close() error                           { return nil }
func (v *View) Restore()                               {}
func (v *View) Interactive() bool                      { return false }
func (v *View) Log() io.Writer                         { return io.Discard }
func (v *View) Plan(*planner.Plan, PlanOptions)        {}
func (v *View) Progress() *Progress                    { return &Progress{} }
func (p *Progress) Event(executor.Event)               {}
func (p *Progress) Close()                             {}
func (v *View) Report(*executor.Report)                {}
func (v *View) Status([]project.Status)                {}
func (v *View) Outputs(string, []project.Output)       {}
func (v *View) Output(id, key, value string)           {}
func (v *View) Template(id, text string)               {}
func (v *View) Check(*project.Checked)                 {}
func (v *View) Graph(*graph.Graph[string]) error       { return nil }
func (v *View) Done(text string, fields map[string]any) {}
func (v *View) Notice(string)                          {}
func (v *View) Warn(string)                            {}
func (v *View) Error(error)                            {}

func (v *View) Confirm(context.Context, string) (bool, error) { return false, ErrNoTerminal }
func (v *View) ConsentToLoss(context.Context, []planner.Loss) ([]string, error) {
	return nil, ErrNoTerminal
}
func (v *View) Pick(context.Context, string, []project.Status) ([]string, error) {
	return nil, ErrNoTerminal
}
func (v *View) MFA(context.Context, string) (string, error) { return "", ErrNoTerminal }
