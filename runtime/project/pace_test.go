package project_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kloi/kloi/providers/engine"
	"github.com/kloi/kloi/runtime/config"
	"github.com/kloi/kloi/runtime/project"
)

const threeLayers = `
stacks.defaults(region = "eu-west-1", template = {"Resources": {"Topic": {"Type": "AWS::SNS::Topic"}}})
made = []
for i in range(%d):
    made.append(stacks.new(name = "s%%d" %% i, depends_on = [made[i - 20]] if i >= 20 else []))
    stacks.add(made[i])
`

// The time is synctest's. On a slow service every read delays a write.
func TestARunMakesFewCallsBesideItsWrites(t *testing.T) {
	const stacks = 60
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": "http://127.0.0.1:1", "AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_PROFILE": "", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}
	source := filepath.Join(t.TempDir(), "config.star")
	if err := os.WriteFile(source, fmt.Appendf(nil, threeLayers, stacks), 0o600); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		service, err := engine.Open(filepath.Join(t.TempDir(), "engine.db"), engine.Options{
			Exclusive: true, Simulation: engine.Simulation{ResourceTime: 2 * time.Second, Latency: 80 * time.Millisecond, Rate: 2, Burst: 4},
		})
		if err != nil {
			t.Fatal(err)
		}
		defer service.Close()
		costs := func(work string, most int, do func(*project.Project) error) {
			time.Sleep(time.Minute)
			before := service.Calls()
			p, err := project.Open(project.Options{Config: config.Options{Source: source}, HTTPClient: service.Client()})
			if err != nil {
				t.Fatal(err)
			}
			defer p.Close()
			if err := do(p); err != nil {
				t.Fatal(err)
			}
			after := service.Calls()
			served := after.Total - after.Throttled - (before.Total - before.Throttled)
			if t.Logf("%s: %d calls", work, served); served > most {
				t.Errorf("want at most %d; so far: %v", most, after.ByAction)
			}
		}
		apply := func(p *project.Project) error {
			_, err := p.Apply(t.Context(), project.ApplyOptions{})
			return err
		}
		costs("create", stacks*3/2, apply)
		costs("no change", 2, apply)
		costs("destroy", stacks*3/2, func(p *project.Project) error {
			_, err := p.Destroy(t.Context(), project.Removal{}, project.Run{})
			return err
		})
	})
}
