// Package engine is an embedded CloudFormation service.
package engine

import "net/http"

// Engine is the service.
type Engine struct{}

// Open opens the engine that is kept at path.
func Open(path string, options Options) (*Engine, error) { return &Engine{}, nil }

// Close stops the engine.
func (e *Engine) Close() error { return nil }

func (e *Engine) ServeHTTP(w http.ResponseWriter, r *http.Request) { http.Error(w, "not built yet", 501) }

// Client calls the engine in process.
func (e *Engine) Client() *http.Client { return nil }

// StandIns lists the stand-ins used.
func (e *Engine) StandIns() []string { return nil }

// Calls counts calls.
func (e *Engine) Calls() Calls { return Calls{} }

// Simulate replaces the simulation.
func (e *Engine) Simulate(Simulation) {}
