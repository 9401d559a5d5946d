package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/kloi/kloi/providers/engine"
)

// A resource's reason is text from outside: it can quote a secret, and hold anything else.
func TestWhatAWSQuotesIsMadeSafe(t *testing.T) {
	t.Parallel()
	const secret, controls = "tok-7731", "\u009b2J\r\u202e\x7f"
	const config = `stacks.add(stacks.new("app", "eu-west-1", parameters = {"Token": os.env("TOKEN"), "Note": os.env("NOTE")}, template = """
Parameters: {Token: {Type: String, NoEcho: true}, Note: {Type: String}}
Resources:
  First: {Type: AWS::SNS::Topic, Properties: {DisplayName: !Ref Note}}
  Second: {Type: AWS::SNS::Topic, DependsOn: First, Properties: {DisplayName: !Ref Note}}
Outputs: {Note: {Value: !Ref Note}}
"""))`
	dir, service := t.TempDir(), startService(t)
	if err := os.WriteFile(filepath.Join(dir, "config.star"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	reason := "the provider refused " + secret + controls
	stuck := []engine.Failure{
		{Resource: "Second", On: engine.StepUpdate, Reason: reason}, {Resource: "First", On: engine.StepRollback, Reason: reason},
		{Resource: "First", On: engine.StepDelete, Reason: reason},
	}
	if err := service.simulate(engine.Options{Simulation: engine.Simulation{Failures: stuck}}); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct{ line, note, shows string }{
		{"apply --all --poll 5ms", "one\x1b]0;title\a", "created"},
		{"output app", "", "Note"},
		{"apply --all --poll 5ms", "two\x1b[2J", "refused"},
		{"plan", "two", "refused"},
		{"plan --format markdown", "two", "refused"},
		{"status", "", "refused"},
		{"status --format json", "", "refused"},
		{"recover app --poll 5ms", "", "refused"},
		{"destroy --all --yes --poll 5ms", "", "refused"},
		{"destroy --all --yes --poll 5ms --format json", "", "refused"},
	} {
		command := exec.Command("kloi", strings.Fields(step.line)...)
		command.Dir = dir
		command.Env = append(isolatedAWS(service.url, dir), "TOKEN="+secret, "NOTE="+step.note, "KLOI_LOG=debug", "GORACE=atexit_sleep_ms=0")
		printed, _ := command.CombinedOutput()
		text := string(printed)
		unsafe := strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) })
		if unsafe || strings.Contains(text, secret) || !strings.Contains(text, step.shows) {
			t.Errorf("kloi %s printed a secret, a control character, or no %q:\n%s", step.line, step.shows, strings.ToValidUTF8(text, "?"))
		}
	}
}
