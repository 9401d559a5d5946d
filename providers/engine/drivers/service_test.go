//go:build interop

package drivers_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/providers/engine"
)

const region = "us-east-1"

// service is an engine with drivers, used through the CloudFormation API.
type service struct {
	api  *cloudformation.Client
	http *http.Client
}

func startService(t *testing.T, driver engine.Driver) service {
	e := must(engine.Open(filepath.Join(t.TempDir(), "engine.db"), engine.Options{Driver: driver, Exclusive: true, URL: "http://engine.invalid"}))
	t.Cleanup(func() { check(e.Close()) })
	return service{http: e.Client(), api: cloudformation.New(cloudformation.Options{
		Region: region, BaseEndpoint: new("http://engine.invalid"), HTTPClient: e.Client(),
		Credentials: credentials.NewStaticCredentialsProvider("test", "test", ""),
	})}
}

type stack struct {
	service
	t  *testing.T
	id *string
	// tags and parameters are sent with each create and update.
	tags       []types.Tag
	parameters []types.Parameter
	noRollback bool
}

var capabilities = []types.Capability{types.CapabilityCapabilityNamedIam}

func (s *stack) create(name, body string, want providers.Status) {
	s.t.Helper()
	out, err := s.api.CreateStack(s.t.Context(), &cloudformation.CreateStackInput{
		StackName: &name, TemplateBody: &body, Capabilities: capabilities, Tags: s.tags, Parameters: s.parameters, DisableRollback: &s.noRollback,
	})
	if err != nil {
		s.t.Fatal(err)
	}
	s.id = out.StackId
	s.await(want)
}

func (s *stack) update(body string, want providers.Status) {
	s.t.Helper()
	_, err := s.api.UpdateStack(s.t.Context(), &cloudformation.UpdateStackInput{
		StackName: s.id, TemplateBody: &body, Capabilities: capabilities, Tags: s.tags, Parameters: s.parameters, DisableRollback: &s.noRollback,
	})
	if err != nil {
		s.t.Fatal(err)
	}
	s.await(want)
}

func (s *stack) delete(want providers.Status) {
	s.t.Helper()
	must(s.api.DeleteStack(s.t.Context(), &cloudformation.DeleteStackInput{StackName: s.id}))
	s.await(want)
}

func (s *stack) describe() types.Stack {
	return must(s.api.DescribeStacks(s.t.Context(), &cloudformation.DescribeStacksInput{StackName: s.id})).Stacks[0]
}

func (s *stack) await(want providers.Status) {
	s.t.Helper()
	for polls := 1; ; polls++ {
		status := providers.Status(s.describe().StackStatus)
		if status == want {
			return
		}
		if !status.Busy() || polls > 10_000 {
			s.t.Fatalf("the stack is %s, want %s\n%s", status, want, s.failures())
		}
		if polls%20 == 0 && status == providers.CreateInProgress {
			s.signal()
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// signal does what the instances' own scripts would.
func (s *stack) signal() {
	for _, r := range s.resources() {
		for i := range 3 {
			if *r.ResourceType == "AWS::CloudFormation::WaitConditionHandle" && aws.ToString(r.PhysicalResourceId) != "" {
				document := fmt.Sprintf(`{"Status": "SUCCESS", "UniqueId": "%d", "Data": "done", "Reason": "done"}`, i)
				check(must(s.http.Do(must(http.NewRequest(http.MethodPut, *r.PhysicalResourceId, strings.NewReader(document))))).Body.Close()) //nolint:bodyclose // It is closed.
			} else if r.ResourceStatus == types.ResourceStatusCreateInProgress {
				// It is refused if the resource has finished meanwhile.
				_, _ = s.api.SignalResource(s.t.Context(), &cloudformation.SignalResourceInput{
					StackName: s.id, LogicalResourceId: r.LogicalResourceId, UniqueId: new(fmt.Sprint(i)), Status: types.ResourceSignalStatusSuccess,
				})
			}
		}
	}
}

func (s *stack) resources() []types.StackResource {
	return must(s.api.DescribeStackResources(s.t.Context(), &cloudformation.DescribeStackResourcesInput{StackName: s.id})).StackResources
}

// expand replaces each $Name by that resource's Ref or that output's value.
func (s *stack) expand(text string) string {
	values := map[string]string{}
	for _, r := range s.resources() {
		values[*r.LogicalResourceId] = aws.ToString(r.PhysicalResourceId)
	}
	for _, output := range s.describe().Outputs {
		values[*output.OutputKey] = aws.ToString(output.OutputValue)
	}
	return os.Expand(text, func(name string) string { return values[name] })
}

func (s *stack) failures() string {
	var lines strings.Builder
	for _, e := range must(s.api.DescribeStackEvents(s.t.Context(), &cloudformation.DescribeStackEventsInput{StackName: s.id})).StackEvents {
		if providers.Status(e.ResourceStatus).Failed() {
			fmt.Fprintln(&lines, *e.LogicalResourceId, e.ResourceStatus, aws.ToString(e.ResourceStatusReason))
		}
	}
	return lines.String()
}

func (s *stack) wantFailure(part string) {
	s.t.Helper()
	if !strings.Contains(s.failures(), part) {
		s.t.Errorf("no failure says %q:\n%s", part, s.failures())
	}
}
