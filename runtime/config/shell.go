package config

import (
	"context"
	"os/exec"
	"time"
)

// Shell returns the command that runs a line as os.cmd and hooks do: with
// /bin/sh, or cmd.exe on Windows. If the line leaves a child behind that holds
// its output open, Wait returns exec.ErrWaitDelay soon after the line ends.
func Shell(ctx context.Context, line string) *exec.Cmd {
	command := shellCommand(ctx, line)
	command.WaitDelay = time.Second
	return command
}
