package drivers_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/kloi/kloi/providers/engine"
	"github.com/kloi/kloi/providers/engine/drivers"
	"github.com/kloi/kloi/providers/template"
)

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("error is %v, want one with %q", err, part)
	}
}

func TestCheck(t *testing.T) {
	const group = `{Type: "AWS::AutoScaling::AutoScalingGroup", Properties: {LaunchConfigurationName: a, MinSize: 1, MaxSize: 2}, UpdatePolicy: `
	for resource, want := range map[string]string{
		`{Type: "AWS::S3::Bucket"}`: "",
		`{Type: "AWS::S3::Bucket", Properties: {BucketName: !Ref Other, ObjectLockEnabled: !Ref "AWS::NoValue"}}`:                       "",
		`{Type: "AWS::EC2::Volume", Properties: {AvailabilityZone: !Select [0, !GetAZs ""], Size: !Ref Other, KmsKeyId: ""}}`:           "",
		`{Type: "AWS::IAM::User", Properties: {Groups: !Split [",", !Ref Other], Policies: [{PolicyName: a, PolicyDocument: {A: b}}]}}`: "",
		`{Type: "AWS::SQS::Queue"}`: "resource type AWS::SQS::Queue has no driver",
		`{Type: "AWS::S3::Bucket", Properties: {Tagz: [], ObjectLockEnabled: !Ref Other}}`:                               "does not support Tagz, ObjectLockEnabled (it supports AccessControl,",
		`{Type: "AWS::EC2::Instance", Properties: {ImageId: a, BlockDeviceMappings: [{DeviceName: a, Ebs: {Fast: 1}}]}}`: "does not support BlockDeviceMappings[0].Ebs.Fast",
		`{Type: "AWS::EC2::Instance"}`: "ImageId must be given",
		`{Type: "AWS::EC2::Instance", Properties: {ImageId: [a], Monitoring: hunter2}}`:              "ImageId must be text; Monitoring must be true or false",
		`{Type: "AWS::EC2::Instance", Properties: {ImageId: a, SecurityGroups: hunter2, Tags: [a]}}`: "SecurityGroups must be a list; Tags[0] must be a map",
		`{Type: "AWS::EC2::Volume", Properties: {AvailabilityZone: a, Size: 4294967297}}`:            "Size must be a whole number",
		`{Type: "AWS::S3::Bucket", UpdatePolicy: {EnableVersionUpgrade: true}}`:                      "AWS::S3::Bucket takes no UpdatePolicy",
		group + `{AutoScalingRollingUpdate: {PauseTime: PT0S}}}`:                                     "",
		group + `{AutoScalingRollingUpdate: {PauseTime: 5m}}}`:                                       "UpdatePolicy: AutoScalingRollingUpdate.PauseTime must be a duration",
		group + `{AutoScalingScheduledAction: {}}}`:                                                  "does not support AutoScalingScheduledAction",
	} {
		parsed := must(template.Parse(`Resources: {Other: {Type: "AWS::S3::Bucket"}, It: ` + resource + "}"))
		it := must(parsed.Evaluate(template.Inputs{Region: "us-east-1"})).Resource("It")
		err := new(drivers.Driver).Check(it)
		if want != "" {
			wantError(t, err, want)
		}
		if err != nil && (want == "" || strings.Contains(err.Error(), "hunter2")) {
			t.Errorf("%s: %v", resource, err)
		}
	}
}

func TestDocsListEveryProperty(t *testing.T) {
	docs := string(must(os.ReadFile("../../../docs/drivers.md")))
	for name, properties := range drivers.Supported() {
		if row := fmt.Sprintf("| `%s` | %s |", name, strings.Join(properties, ", ")); !strings.Contains(docs, row) {
			t.Errorf("docs/drivers.md lacks the row\n%s", row)
		}
	}
}

func TestEndpointIsRequired(t *testing.T) {
	for _, endpoint := range []string{"", "cloud.invalid", "ftp://cloud.invalid", "https://me:hunter2@cloud.invalid"} {
		_, err := drivers.New(t.Context(), endpoint)
		wantError(t, err, "--endpoint")
	}
}

func request(resourceType, properties string) engine.Request {
	return engine.Request{
		Region: "us-east-1", StackName: "app", LogicalID: "It", Type: resourceType, Token: "token", Name: "app-It-0123456789AB",
		Properties: must(template.ValueFromJSON([]byte(properties))), Checkpoint: map[string]string{}, Save: func() error { return nil },
	}
}

// scripted returns a driver for a cloud that expects exactly these calls. Each
// is "ACTION STATUS BODY", and S3's action is the method. It shows what moto
// cannot: delays and passing faults.
func scripted(t *testing.T, script ...string) *drivers.Driver {
	var mu sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		action := cmp.Or(r.FormValue("Action"), r.Method)
		if len(script) == 0 || !strings.HasPrefix(script[0], action+" ") {
			t.Errorf("got %s when the script has %q", action, script)
			w.WriteHeader(http.StatusTeapot)
			return
		}
		words := strings.SplitN(script[0], " ", 3)
		script = script[1:]
		w.WriteHeader(must(strconv.Atoi(words[1])))
		if words[1] == "200" {
			words[2] = fmt.Sprintf("<%[1]sResponse>%s</%[1]sResponse>", words[0], words[2])
		}
		fmt.Fprint(w, words[2])
	}))
	t.Cleanup(func() {
		if server.Close(); len(script) > 0 {
			t.Errorf("calls not made: %q", script)
		}
	})
	return must(drivers.New(t.Context(), server.URL))
}

func fault(action, code, message string) string {
	return fmt.Sprintf("%s 400 <Response><Errors><Error><Code>%s</Code><Message>%s</Message></Error></Errors></Response>", action, code, message)
}

const launched = "RunInstances 200 <instancesSet><item><instanceId>i-1</instanceId></item></instancesSet>"

func instanceIs(state string) string {
	return "DescribeInstances 200 <reservationSet><item><instancesSet><item><instanceId>i-1</instanceId><privateIpAddress>10.0.0.1</privateIpAddress>" +
		"<instanceState><name>" + state + "</name></instanceState><stateReason><message>no capacity</message></stateReason></item></instancesSet></item></reservationSet>"
}

func TestCreateWaitsOutASlowCloud(t *testing.T) {
	driver := scripted(t, fault("RunInstances", "InvalidParameterValue", "Invalid IAM Instance Profile name"), launched,
		fault("DescribeInstances", "InvalidInstanceID.NotFound", "not yet"), instanceIs("pending"), instanceIs("running"))
	result := must(driver.Create(t.Context(), request("AWS::EC2::Instance", `{"ImageId": "ami-1"}`)))
	if result.PhysicalID != "i-1" || result.Attributes["PrivateIp"].String() != "10.0.0.1" {
		t.Errorf("result is %v", result)
	}
}

func TestInstanceThatDiesIsAFailure(t *testing.T) {
	_, err := scripted(t, launched, instanceIs("terminated")).Create(t.Context(), request("AWS::EC2::Instance", `{"ImageId": "ami-1"}`))
	wantError(t, err, "instance i-1 is terminated: no capacity")
}

func TestCancelledCreateIsStillDeleted(t *testing.T) {
	driver := scripted(t, launched, "DescribeInstances 200 ", "TerminateInstances 200 ", instanceIs("shutting-down"), instanceIs("terminated"))
	ctx, cancel := context.WithCancel(t.Context())
	r := request("AWS::EC2::Instance", `{"ImageId": "ami-1"}`)
	r.Save = func() error { cancel(); return nil }
	if _, err := driver.Create(ctx, r); !errors.Is(err, context.Canceled) {
		t.Errorf("error is %v", err)
	}
	check(driver.Delete(t.Context(), r))
}

func TestRetryThatMeetsItsOwnFirstTry(t *testing.T) {
	const ours = "DescribeSecurityGroups 200 <securityGroupInfo><item><groupId>sg-1</groupId><groupName>name</groupName></item></securityGroupInfo>"
	driver := scripted(t, fault("CreateSecurityGroup", "InvalidGroup.Duplicate", "exists"), ours, ours,
		ours, fault("DeleteSecurityGroup", "DependencyViolation", "in use"), "DeleteSecurityGroup 200 ",
		fault("DescribeSecurityGroups", "UnauthorizedOperation", "no"),
		"DescribeSecurityGroups 404 <html>wrong address</html>")
	r := request("AWS::EC2::SecurityGroup", `{"GroupDescription": "web", "VpcId": "vpc-1"}`)
	if r.Result = must(driver.Create(t.Context(), r)); r.PhysicalID != "sg-1" {
		t.Errorf("Ref is %s", r.PhysicalID)
	}
	check(driver.Delete(t.Context(), r))
	// Neither a refusal nor a bare 404 means that it is gone.
	wantError(t, driver.Delete(t.Context(), r), "UnauthorizedOperation")
	wantError(t, driver.Delete(t.Context(), r), "DescribeSecurityGroups")
}
