package project_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/kloi/kloi/runtime/config"
	"github.com/kloi/kloi/runtime/executor"
	"github.com/kloi/kloi/runtime/project"
)

func TestPackingShowsProgressAndStopsWithTheRun(t *testing.T) {
	const size = 8 << 20
	dir := t.TempDir()
	source := filepath.Join(dir, "config.star")
	err := errors.Join(os.WriteFile(filepath.Join(dir, "blob"), make([]byte, size), 0o600), os.WriteFile(source, []byte(`
layer = {"Type": "AWS::Lambda::LayerVersion", "Properties": {"Content": "blob"}}
stacks.add(stacks.new("layer", "eu-west-1", {"Resources": {"Layer": layer}}, bucket = "assets"))`), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	p, err := project.Open(project.Options{Config: config.Options{Source: source}, Local: true})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var seen []executor.Uploading
	report, err := p.Apply(ctx, project.ApplyOptions{Run: project.Run{OnEvent: func(event executor.Event) {
		if uploading, is := event.(executor.Uploading); is {
			seen = append(seen, uploading)
			stop()
		}
	}}})
	if len(seen) != 1 || !seen[0].Packing || seen[0].Size != size || seen[0].Sent != 1<<20 {
		t.Errorf("want one event, of the first MiB packed; got %+v", seen)
	}
	if report == nil || report.Stacks[0].Result != executor.Skipped {
		t.Errorf("want the stack skipped; got %+v, %v", report, err)
	}
}
