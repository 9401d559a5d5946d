package executor

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/kloi/kloi/planner"
)

const (
	// hookGrace is how long a hook's background children may hold its output open.
	hookGrace    = 2 * time.Second
	outputPrefix = "KLOI_OUTPUT_"
)

// runHook runs one line. The outputs reach it through the environment, so no value
// is ever part of a command.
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
