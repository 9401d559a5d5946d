package engine_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	cfn "github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"pgregory.net/rapid"

	"github.com/kloi/kloi/providers/engine"
)

// randomTemplate draws a few topics in any order of dependency. Some are slow, and some fail.
func randomTemplate(t *rapid.T) string {
	ids := rapid.Permutation([]string{"A", "B", "C", "D"}).Draw(t, "ids")[:rapid.IntRange(1, 4).Draw(t, "size")]
	body := "Resources:\n"
	for i, id := range ids {
		display := rapid.SampledFrom([]string{"x", "z"}).Draw(t, "display")
		if i > 0 && rapid.Bool().Draw(t, "linked") {
			display = "!Ref " + rapid.SampledFrom(ids[:i]).Draw(t, "need")
		}
		body += fmt.Sprintf("  %s: {Type: AWS::SNS::Topic, Properties: {DisplayName: %s, FifoTopic: %t}, Metadata: {kloi: {Takes: %ds, Fails: [%s]}}}\n",
			id, display, rapid.Bool().Draw(t, "fifo"), rapid.IntRange(0, 2).Draw(t, "takes"),
			rapid.SampledFrom([]string{"", "", "", "", "", "create", "update"}).Draw(t, "fails"))
	}
	return body + "Outputs: {Vpc: {Value: !Ref " + ids[0] + "}}\nParameters: {Cidr: {Type: String}}"
}

// alive replays the events of a stack and its nested stacks, and returns the physical resources that exist.
func (c *cloud) alive(id string) map[string]bool {
	alive, children := map[string]bool{}, map[string]bool{}
	for _, e := range c.events(id) {
		switch physical := *e.PhysicalResourceId; {
		case physical == id || physical == "":
		case *e.ResourceType == "AWS::CloudFormation::Stack":
			children[physical] = true
		case e.ResourceStatus == "DELETE_COMPLETE":
			delete(alive, physical)
		default:
			alive[physical] = true
		}
	}
	for child := range children {
		maps.Copy(alive, c.alive(child))
	}
	return alive
}

func TestAnyUpdateEndsWholeOrUndone(t *testing.T) {
	t.Parallel()
	runs := rapid.Custom(func(t *rapid.T) []string {
		return rapid.SliceOfN(rapid.Custom(randomTemplate), 3, 3).Draw(t, "templates")
	})
	for seed := range 20 {
		bodies := runs.Example(seed)
		synctest.Test(t, func(t *testing.T) {
			c := newCloud(t, engine.Options{Exclusive: seed%3 == 0})
			parent := nest(c.upload("child", topic+"\nOutputs: {Vpc: {Value: x}}\nParameters: {Cidr: {Type: String}}"),
				"After: {Type: AWS::SNS::Topic, Metadata: {kloi: {Takes: 1s}}, Properties: {DisplayName: !GetAtt Child.Outputs.Vpc}}")
			id := c.create("s", parent, "CREATE_COMPLETE")
			for round, body := range bodies {
				before, output := c.alive(id), c.output("s", "Vpc")
				c.upload("child", body)
				c.ok(c.tryUpdate("s", parent))
				time.Sleep(time.Duration((seed+round)%8) * time.Second)
				_, _ = c.CancelUpdateStack(t.Context(), &cfn.CancelUpdateStackInput{StackName: &id}) // it may be over
				time.Sleep(time.Hour)
				if status := c.stack("s").StackStatus; status == "UPDATE_COMPLETE" {
					c.equal(len(c.alive(id)), 1+strings.Count(body, "Topic,"))
				} else {
					c.equal(fmt.Sprintln(status, c.alive(id), c.output("s", "Vpc")), fmt.Sprintln("UPDATE_ROLLBACK_COMPLETE", before, output))
				}
			}
			c.remove("s", "DELETE_COMPLETE")
			c.equal(len(c.alive(id)), 0)
		})
	}
}
