//go:build !windows

package executor

import (
	"os/exec"
	"syscall"
)

// runWhole runs a hook so that stopping it stops all that it started: with
// SIGTERM, and with SIGKILL once the command's WaitDelay has passed.
func runWhole(cmd *exec.Cmd) error {
	// In a mere group of its own, one that read the terminal would hang, not fail.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stopped := false
	cmd.Cancel = func() error {
		stopped = true
		return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
	}
	err := cmd.Run()
	if stopped {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // most often none is left
	}
	return err
}
