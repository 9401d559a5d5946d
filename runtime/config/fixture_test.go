package config_test

import (
	"bytes"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/kloi/kloi/graph/stack"
	"github.com/kloi/kloi/runtime/config"
)

// prelude fills line 1 of a config with what most stacks need.
const prelude = `stacks.defaults(region = "eu-west-1", template = "Resources: {}")` + "\n"

type tree map[string]string

// enter writes the files to a new folder and makes that the working folder.
func enter(t testing.TB, files tree) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	for name, text := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o700)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func loadText(t testing.TB, text string, options config.Options) (*config.Config, error) {
	t.Helper()
	enter(t, tree{"config.star": text})
	options.Source = "config.star"
	return config.Load(t.Context(), options)
}

type stacks map[string]*stack.Definition

func mustLoad(t testing.TB, options config.Options) stacks {
	t.Helper()
	loaded, err := config.Load(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	byID := stacks{}
	for _, definition := range loaded.Stacks {
		byID[definition.ID] = definition
	}
	return byID
}

func mustLoadText(t testing.TB, text string) stacks {
	t.Helper()
	enter(t, tree{"config.star": text})
	return mustLoad(t, config.Options{Source: "config.star"})
}

func mustRender(t testing.TB, definition *stack.Definition) stack.Source {
	t.Helper()
	source, err := definition.Template()
	if err != nil {
		t.Fatal(err)
	}
	return source
}

// printed runs a config and returns what it prints.
func printed(t testing.TB, options config.Options) string {
	t.Helper()
	var lines []string
	options.Print = func(line string) { lines = append(lines, line) }
	mustLoad(t, options)
	return strings.Join(lines, "|")
}

// show writes references as ${stack.Output}.
func show(text stack.Text) string {
	var all strings.Builder
	for _, part := range text {
		if all.WriteString(part.Literal); part.Reference != nil {
			all.WriteString("${" + part.Reference.String() + "}")
		}
	}
	return all.String()
}

func expect[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("\n got %#v\nwant %#v", got, want)
	}
}

// expectError also checks that the planted secret, hunter2, is not in the error.
func expectError(t testing.TB, err error, wants ...string) {
	t.Helper()
	if err == nil {
		t.Errorf("no error; want %q", wants)
		return
	}
	if strings.Contains(err.Error(), "hunter2") {
		t.Errorf("the error shows a secret: %v", err)
	}
	for _, want := range wants {
		if !strings.Contains(filepath.ToSlash(err.Error()), want) {
			t.Errorf("\n got %v\nwant %s", err, want)
		}
	}
}

func needPOSIXShell(t *testing.T) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the commands are written for /bin/sh")
	}
}

func captureLog(t *testing.T) *bytes.Buffer {
	logged, original := &bytes.Buffer{}, slog.Default()
	slog.SetDefault(slog.New(slog.NewTextHandler(logged, &slog.HandlerOptions{Level: slog.LevelDebug})))
	t.Cleanup(func() { slog.SetDefault(original) })
	return logged
}
