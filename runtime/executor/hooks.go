package executor

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/kloi/kloi/graph/stack"
	"github.com/kloi/kloi/planner"
)

const (
	// hookGrace is how long a hook's background children may hold its output open.
	hookGrace    = 2 * time.Second
	outputPrefix = "KLOI_OUTPUT_"
)

func (j *job) due(now *planner.Stack, moment stack.Moment) bool {
	return !j.ranHooks[moment] && follows(now, moment)
}

// runHooks runs the stack's hooks for a moment, once. The outputs reach them
// through the environment, so no value is ever part of a command.
func (j *job) runHooks(ctx context.Context, now *planner.Stack, moment stack.Moment, outputs map[string]*string) error {
	if !j.due(now, moment) {
		return nil
	}
	j.ranHooks[moment] = true
	if j.Shell == nil {
		j.note(fmt.Sprintf("its %s hook was not run, as the run is simulated", moment))
		return nil
	}
	j.begin(now)
	j.emit(Hook{now.ID, moment, true})
	defer j.emit(Hook{now.ID, moment, false})
	j.read = time.Time{} // however quick it is, a hook may change the stack
	for _, hook := range now.Hooks {
		if hook.When != moment {
			continue
		}
		if err := j.runHook(ctx, now, hook, outputs); err != nil && ctx.Err() != nil {
			return ctx.Err() // the hook was ended by that, and is not at fault
		} else if err != nil {
			j.result.Next = "fix the hook, then run the same command again"
			return fmt.Errorf("its %s hook `%s` failed: %w", moment, hook.Line, err)
		}
	}
	return nil
}

// owe records that after_apply is due, if the stack has one.
func (j *job) owe(ctx context.Context, now *planner.Stack) error {
	if !j.due(now, stack.AfterApply) {
		return nil
	}
	if err := j.commit(j.Planner.Owe(ctx, now.ID), nil); err != nil {
		return err
	}
	return j.share(ctx)
}

// share uploads shared state now, since a hook that is owed cannot be read back
// from AWS if this machine is lost.
func (j *job) share(ctx context.Context) error {
	if j.Ledger == nil {
		return nil
	}
	return j.Ledger.Share(ctx)
}

// payHooks runs the hooks that follow an operation, which are owed until they succeed.
func (j *job) payHooks(ctx context.Context, now *planner.Stack, moment stack.Moment, outputs map[string]*string) error {
	if err := j.runHooks(ctx, now, moment, outputs); err != nil {
		return err
	}
	return j.commit(j.Planner.Paid(now.ID), nil)
}

func (j *job) runHook(ctx context.Context, now *planner.Stack, hook planner.Hook, outputs map[string]*string) error {
	keys, err := j.provider.Keys(ctx)
	if err != nil {
		return err
	}
	cmd := j.Shell(ctx, hook.Line)
	cmd.Env = append(slices.DeleteFunc(cmd.Environ(), misleads),
		"KLOI_HOOK="+string(hook.When), "KLOI_STACK_ID="+now.ID, "KLOI_STACK_NAME="+now.Name,
		"KLOI_ACCOUNT="+now.Account, "KLOI_REGION="+now.Region, "KLOI_WORKSPACE="+j.Planner.Workspace,
		"AWS_REGION="+now.Region, "AWS_DEFAULT_REGION="+now.Region,
		"AWS_ACCESS_KEY_ID="+keys.AccessKeyID, "AWS_SECRET_ACCESS_KEY="+keys.SecretAccessKey)
	if keys.SessionToken != "" {
		cmd.Env = append(cmd.Env, "AWS_SESSION_TOKEN="+keys.SessionToken)
	}
	j.Planner.Secrets.Add(keys.SecretAccessKey, keys.SessionToken)
	for key, value := range outputs {
		if value != nil {
			cmd.Env = append(cmd.Env, outputPrefix+key+"="+*value)
		}
	}

	output, input := io.Pipe()
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = input, input, hookGrace
	done := make(chan error, 1)
	go func() { done <- errors.Join(runWhole(cmd), input.Close()) }()
	for lines := bufio.NewReader(output); err == nil; {
		var line string
		if line, err = lines.ReadString('\n'); line != "" {
			j.emit(Line{now.ID, string(hook.When), j.redact(strings.TrimRight(line, "\r\n"))})
		}
	}
	if err := <-done; !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return nil
}

// misleads reports whether an inherited variable would pass for one of the
// stack's outputs, or would win over its keys in some tools.
func misleads(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return strings.HasPrefix(name, outputPrefix) || slices.Contains([]string{
		"AWS_PROFILE", "AWS_DEFAULT_PROFILE", "AWS_SESSION_TOKEN", "AWS_SECURITY_TOKEN", "AWS_CREDENTIAL_EXPIRATION",
	}, name)
}
