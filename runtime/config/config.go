// Package config runs a Starlark config and returns its stack definitions.
//
// A config is trusted code: it can run commands, read files and call servers.
package config

import (
	"context"
	"errors"

	"github.com/kloi/kloi/graph/stack"
)

// Options say which config to run, and with what.
type Options struct {
	// Source is a file or a URL.
	Source string
	// Workspace is kloi.workspace; it is "default" if empty.
	Workspace string
	// Vars feed kloi.var. One that the config never reads is an error.
	Vars map[string]string
	// Params and Values override the parameters and values of single stacks.
	Params, Values []Override
	// Print receives what the config prints. It may be nil.
	Print func(line string)
}

// Override is "STACK.Key=value", as typed.
type Override string

// Config is the result of running a config.
type Config struct {
	// Stacks holds the added and the external stacks, sorted by id.
	Stacks []*stack.Definition
	// State is nil unless the config calls kloi.state.
	State    *StateLocation
	Location Location
}

// StateLocation is the place in S3 where a team's state is kept.
type StateLocation struct {
	Bucket, Prefix, Region string
	Credentials            stack.Credentials
}

// ParseStateURL reads s3://bucket/prefix.
func ParseStateURL(url string) (*StateLocation, error) { return nil, errors.ErrUnsupported }

// Load runs a config.
func Load(ctx context.Context, options Options) (*Config, error) { return nil, errors.ErrUnsupported }
