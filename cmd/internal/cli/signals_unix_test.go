//go:build unix

package cli_test

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/kloi/kloi/providers/engine"
)

// starterProject runs kloi init, and returns a maker of commands for that project.
func starterProject(t *testing.T, simulation engine.Simulation) func(args ...string) *exec.Cmd {
	t.Parallel()
	dir, service := t.TempDir(), startService(t)
	if err := service.simulate(engine.Options{Simulation: simulation}); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	kloi := func(args ...string) *exec.Cmd {
		command := exec.CommandContext(ctx, "kloi", args...)
		command.Dir, command.Env = dir, append(isolatedAWS(service.url, dir), "PATH="+os.Getenv("PATH"))
		return command
	}
	expectExit(t, kloi("init"), 0)
	return kloi
}

func expectExit(t *testing.T, command *exec.Cmd, want int) {
	t.Helper()
	if command.Process == nil {
		_ = command.Run()
	} else {
		_ = command.Wait()
	}
	if got := command.ProcessState.ExitCode(); got != want {
		t.Fatalf("%s: %v, want exit status %d", command, command.ProcessState, want)
	}
}

func openPipe(t *testing.T) (reader, writer *os.File) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = reader.Close(), writer.Close() })
	return reader, writer
}

// startUntil starts a command and reads its stderr as far as a line that holds text.
func startUntil(t *testing.T, command *exec.Cmd, text string) *bufio.Scanner {
	stderr, err := command.StderrPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(stderr)
	readUntil(t, lines, text)
	return lines
}

func readUntil(t *testing.T, lines *bufio.Scanner, text string) {
	for lines.Scan() {
		if strings.Contains(lines.Text(), text) {
			return
		}
	}
	t.Fatalf("stderr ended without %q", text)
}

func TestFirstSignalStopsWithAReport(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			apply := starterProject(t, engine.Simulation{ResourceTime: time.Hour})("apply", "--all", "--poll", "10ms", "--format", "json")
			var stdout bytes.Buffer
			apply.Stdout = &stdout
			startUntil(t, apply, "CREATE_IN_PROGRESS")
			_ = apply.Process.Signal(signal)
			expectExit(t, apply, 1)
			for _, want := range []string{`"interrupted": true`, `"result": "unknown"`, `"result": "skipped"`} {
				if !strings.Contains(stdout.String(), want) {
					t.Errorf("the report lacks %s:\n%s", want, &stdout)
				}
			}
		})
	}
}

func TestSecondSignalLeavesAtOnce(t *testing.T) {
	show := starterProject(t, engine.Simulation{})("show", "large", "-c", "large.star")
	config := `stacks.add(stacks.new("large", "eu-west-1", "a: b\n" * 100000))`
	if err := os.WriteFile(filepath.Join(show.Dir, "large.star"), []byte(config), 0o666); err != nil {
		t.Fatal(err)
	}
	// A write to a full pipe is not ended by the first signal.
	reader, writer := openPipe(t)
	show.Stdout = writer
	stderr, _ := show.StderrPipe()
	if err := show.Start(); err != nil {
		t.Fatal(err)
	}
	_, _ = io.CopyN(io.Discard, reader, 1)
	_ = show.Process.Signal(os.Interrupt)
	readUntil(t, bufio.NewScanner(stderr), "Interrupt again")
	_ = show.Process.Signal(os.Interrupt)
	expectExit(t, show, 1)
}

func TestClosedPipeDoesNotCutAnApplyShort(t *testing.T) {
	kloi := starterProject(t, engine.Simulation{})
	reader, writer := openPipe(t)
	_ = reader.Close()
	for _, command := range []*exec.Cmd{kloi("apply", "--all", "--yes"), kloi("show", "hello-jobs")} {
		command.Stdout, command.Stderr = writer, writer
		expectExit(t, command, 0)
	}
	expectExit(t, kloi("plan", "--no-refresh", "--detailed-exitcode"), 0)
}

func TestOpenPipeIsNeverWaitedFor(t *testing.T) {
	kloi := starterProject(t, engine.Simulation{})
	reader, _ := openPipe(t)
	for _, step := range []struct {
		line string
		exit int
	}{
		{"apply", 1},
		{"apply --all", 0},
		{`apply --all --value hello-jobs.queues=["Orders"]`, 1},
		{"delete", 1},
		{"destroy --all", 1},
		{"cleanup hello --region us-east-1", 1},
		{"plan --detailed-exitcode", 0},
	} {
		command := kloi(strings.Fields(step.line)...)
		command.Stdin = reader
		expectExit(t, command, step.exit)
	}
}
