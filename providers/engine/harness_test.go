package engine_test

import (
	"errors"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	cfn "github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"

	"github.com/kloi/kloi/providers/engine"
)

// cloud is an engine as the real SDK sees it.
type cloud struct {
	*cfn.Client
	t      testing.TB
	engine *engine.Engine
	config aws.Config
	path   string
}

func newCloud(t testing.TB, options engine.Options) *cloud {
	return openCloud(t, filepath.Join(t.TempDir(), "engine.db"), options)
}

func openCloud(t testing.TB, path string, options engine.Options) *cloud {
	t.Helper()
	e, err := engine.Open(path, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	c := connect(t, "http://engine.invalid", e.Client())
	c.engine, c.path = e, path
	return c
}

func connect(t testing.TB, url string, client *http.Client) *cloud {
	config := aws.Config{
		BaseEndpoint: &url, HTTPClient: client, Logger: logging.Nop{},
		Retryer: func() aws.Retryer { return aws.NopRetryer{} },
	}
	return (&cloud{t: t, config: config}).as("test", "test", "eu-west-1")
}

func (c *cloud) as(key, secret, region string) *cloud {
	other := *c
	other.config.Region, other.config.Credentials = region, credentials.NewStaticCredentialsProvider(key, secret, "")
	other.Client = cfn.NewFromConfig(other.config)
	return &other
}

func (c *cloud) s3() *s3.Client {
	return s3.NewFromConfig(c.config, func(o *s3.Options) { o.UsePathStyle = true })
}

// must stops a test at an error that it does not expect.
func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func errorOf[T any](_ T, err error) error { return err }

func (c *cloud) refuses(err error, code, message string) {
	c.t.Helper()
	if refusal, ok := errors.AsType[smithy.APIError](err); !ok || refusal.ErrorCode() != code || !strings.Contains(refusal.ErrorMessage(), message) {
		c.t.Fatalf("got %v, want %s: %s", err, code, message)
	}
}

func (c *cloud) invalid(err error, message string) {
	c.t.Helper()
	c.refuses(err, "ValidationError", message)
}

func (c *cloud) equal(got, want any) {
	c.t.Helper()
	if got != want {
		c.t.Fatalf("got  %v\nwant %v", got, want)
	}
}

func (c *cloud) contains(text, part string) {
	c.t.Helper()
	if !strings.Contains(text, part) {
		c.t.Fatalf("%q does not contain %q", text, part)
	}
}

// parameters reads "Key=value", and a bare "Key" as UsePreviousValue.
func parameters(pairs ...string) (list []types.Parameter) {
	for _, pair := range pairs {
		if key, value, given := strings.Cut(pair, "="); given {
			list = append(list, types.Parameter{ParameterKey: &key, ParameterValue: &value})
		} else {
			list = append(list, types.Parameter{ParameterKey: &key, UsePreviousValue: new(true)})
		}
	}
	return list
}

func allCapabilities() []types.Capability { return types.CapabilityCapabilityIam.Values() }

func (c *cloud) tryCreate(name, body string, pairs ...string) error {
	return errorOf(c.CreateStack(c.t.Context(), &cfn.CreateStackInput{StackName: &name, TemplateBody: &body, Parameters: parameters(pairs...), Capabilities: allCapabilities()}))
}

func (c *cloud) tryUpdate(name, body string, pairs ...string) error {
	return errorOf(c.UpdateStack(c.t.Context(), &cfn.UpdateStackInput{StackName: &name, TemplateBody: &body, Parameters: parameters(pairs...), Capabilities: allCapabilities()}))
}

func (c *cloud) tryDelete(name string) error {
	return errorOf(c.DeleteStack(c.t.Context(), &cfn.DeleteStackInput{StackName: &name}))
}

func (c *cloud) ok(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// create returns the id of a stack that ended as wanted; update and remove check likewise.
func (c *cloud) create(name, body, want string, pairs ...string) string {
	c.t.Helper()
	c.ok(c.tryCreate(name, body, pairs...))
	return *c.ends(name, want).StackId
}

func (c *cloud) update(name, body, want string, pairs ...string) {
	c.t.Helper()
	c.ok(c.tryUpdate(name, body, pairs...))
	c.ends(name, want)
}

func (c *cloud) remove(name, want string) {
	c.t.Helper()
	id := *c.stack(name).StackId
	c.ok(c.tryDelete(name))
	c.ends(id, want)
}

func (c *cloud) stack(name string) types.Stack {
	return must(c.DescribeStacks(c.t.Context(), &cfn.DescribeStacksInput{StackName: &name})).Stacks[0]
}

func (c *cloud) ends(name, want string) types.Stack {
	c.t.Helper()
	for pause := time.Millisecond; pause < time.Minute; pause += pause/4 + 1 {
		s := c.stack(name)
		if string(s.StackStatus) == want {
			return s
		} else if !strings.HasSuffix(string(s.StackStatus), "_IN_PROGRESS") {
			break
		}
		time.Sleep(pause)
	}
	c.t.Fatalf("%s did not reach %s:\n%s", name, want, c.story(name))
	return types.Stack{}
}

func (c *cloud) output(name, key string) string {
	for _, o := range c.stack(name).Outputs {
		if *o.OutputKey == key {
			return *o.OutputValue
		}
	}
	return "(none)"
}

func (c *cloud) resource(name, id string) *types.StackResourceDetail {
	return must(c.DescribeStackResource(c.t.Context(), &cfn.DescribeStackResourceInput{StackName: &name, LogicalResourceId: &id})).StackResourceDetail
}

func (c *cloud) physicalID(name, id string) string { return *c.resource(name, id).PhysicalResourceId }

// events returns a stack's events, oldest first.
func (c *cloud) events(name string) (events []types.StackEvent) {
	for pages := cfn.NewDescribeStackEventsPaginator(c, &cfn.DescribeStackEventsInput{StackName: &name}); pages.HasMorePages(); {
		events = append(events, must(pages.NextPage(c.t.Context())).StackEvents...)
	}
	slices.Reverse(events)
	return events
}

// story prints the events since the last one that a user initiated, the stack's as "S".
func (c *cloud) story(name string) string {
	var lines []string
	for _, e := range c.events(name) {
		who, reason := *e.LogicalResourceId, aws.ToString(e.ResourceStatusReason)
		if *e.PhysicalResourceId == *e.StackId {
			who = "S"
		}
		if reason == "User Initiated" {
			lines, reason = nil, ""
		}
		lines = append(lines, strings.TrimSpace(who+" "+string(e.ResourceStatus)+" "+reason))
	}
	return strings.Join(lines, "\n")
}

func (c *cloud) tells(name, want string) {
	c.t.Helper()
	c.equal("\n"+c.story(name), strings.ReplaceAll(want, "\t", ""))
}

// upload stores a template and returns its address.
func (c *cloud) upload(key, body string) string {
	_, _ = c.s3().CreateBucket(c.t.Context(), &s3.CreateBucketInput{Bucket: new("templates")})
	must(c.s3().PutObject(c.t.Context(), &s3.PutObjectInput{Bucket: new("templates"), Key: &key, Body: strings.NewReader(body)}))
	return "https://s3.eu-west-1.amazonaws.com/templates/" + key
}
