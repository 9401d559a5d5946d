package engine_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	cfn "github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/kloi/kloi/providers/engine"
)

func TestRefusals(t *testing.T) {
	c := newCloud(t, engine.Options{})
	const sized = "\nParameters: {Size: {Type: Number}}"
	for message, err := range map[string]error{
		"Parameters: [Size] must have values":                     c.tryCreate("s", topic+sized),
		"Parameters: [A, B] do not exist in the template":         c.tryCreate("s", topic, "B=1", "A=1"),
		"Parameter 'Size' must be a number.":                      c.tryCreate("s", topic+sized, "Size=big"),
		"parameter key not in the previous template":              c.tryCreate("s", topic+sized, "Size"),
		"Unrecognized resource types: [AWS::SNS::Topix]":          c.tryCreate("s", "Resources: {A: {Type: AWS::SNS::Topix}}"),
		"Value 'a_b' at 'stackName' failed to satisfy constraint": c.tryCreate("a_b", topic),
		"Member must have length less than or equal to 51200":     c.tryCreate("s", topic+strings.Repeat(" ", 51_201-len(topic))),
		"YAML not well-formed":                                    c.tryCreate("s", "Resources: ["),
		"Unresolved resource dependencies [B]":                    c.tryCreate("s", "Resources: {A: {Type: AWS::SNS::Topic, DependsOn: B}}"),
		"No transform named 123456789012::Mine found.":            c.tryCreate("s", topic+"\nTransform: Mine"),
		`[/Resources/A/Metadata/kloi] "often" cannot fail`:        c.tryCreate("s", "Resources: {A: {Type: AWS::SNS::Topic, Metadata: {kloi: {Fails: often}}}}"),
		"Stack [s] does not exist":                                c.tryUpdate("s", topic),
		"TemplateURL must be a supported URL.":                    errorOf(c.ValidateTemplate(t.Context(), &cfn.ValidateTemplateInput{TemplateURL: new("s3://templates/key")})),
		"Template may not exceed 1000000 bytes in size":           errorOf(c.ValidateTemplate(t.Context(), &cfn.ValidateTemplateInput{TemplateURL: new(c.upload("big", strings.Repeat(" ", 1_000_001)))})),
		"Circular dependency between resources: [A]":              errorOf(c.ValidateTemplate(t.Context(), &cfn.ValidateTemplateInput{TemplateBody: new("Resources: {A: {Type: AWS::SNS::Topic, DependsOn: A}}")})),
		"Unable to fetch parameters [/none] from parameter store": c.tryCreate("s", topic+"\nParameters: {P: {Type: 'AWS::SSM::Parameter::Value<String>'}}", "P=/none"),
	} {
		c.invalid(err, message)
	}
	c.refuses(errorOf(c.CreateStack(t.Context(), &cfn.CreateStackInput{StackName: new("s"), TemplateBody: new("Resources: {R: {Type: AWS::IAM::Role}}")})),
		"InsufficientCapabilitiesException", "Requires capabilities : [CAPABILITY_IAM]")
	c.refuses(errorOf(c.ListStackSets(t.Context(), nil)), "InvalidAction", "cloudformation:ListStackSets")
	c.equal(len(must(c.ListStacks(t.Context(), nil)).StackSummaries), 0)
	c.create("s", topic+strings.Repeat(" ", 51_200-len(topic)), "CREATE_COMPLETE")
	c.invalid(c.tryUpdate("s", "Resources: {Topic: {Type: AWS::SQS::Queue}}"), "modifies resource type of the following resources: [Topic]")
}

func TestReadingBack(t *testing.T) {
	const body = "Parameters: {Token: {Type: String, NoEcho: true}}\r\n" + topic + "\r\nOutputs: {Name: {Value: Zoë <&>}, Token: {Value: !Ref Token}}"
	c := newCloud(t, engine.Options{})
	c.create("s", body, "CREATE_COMPLETE", "Token=hunter22")
	c.equal(*must(c.GetTemplate(t.Context(), &cfn.GetTemplateInput{StackName: new("s")})).TemplateBody, strings.Replace(body, "ë", "?", 1))
	c.equal(c.output("s", "Name")+c.output("s", "Token")+*c.stack("s").Parameters[0].ParameterValue, "Zo? <&>hunter22****")
	c.invalid(c.tryUpdate("s", body, "Token"), "No updates")
	c.update("s", strings.Replace(body, "ë", "é", 1), "UPDATE_COMPLETE", "Token")
	c.equal(*must(c.GetTemplateSummary(t.Context(), &cfn.GetTemplateSummaryInput{StackName: new("s")})).Parameters[0].NoEcho, true)
}

func TestTokens(t *testing.T) {
	c := newCloud(t, engine.Options{})
	create := &cfn.CreateStackInput{StackName: new("s"), TemplateBody: new(network), ClientRequestToken: new("one")}
	first, again := must(c.CreateStack(t.Context(), create)), must(c.CreateStack(t.Context(), create))
	c.equal(*again.StackId+*again.OperationId, *first.StackId+*first.OperationId)
	for _, e := range c.events("s") {
		c.equal(*e.ClientRequestToken+*e.OperationId, "one"+*first.OperationId)
	}
	update := &cfn.UpdateStackInput{StackName: new("s"), TemplateBody: new(topic), ClientRequestToken: new("one")}
	c.refuses(errorOf(c.UpdateStack(t.Context(), update)), "TokenAlreadyExistsException", "one")
	update.ClientRequestToken = new("t_wo")
	c.invalid(errorOf(c.UpdateStack(t.Context(), update)), "clientRequestToken")
	update.ClientRequestToken = new("two")
	c.equal(*must(c.UpdateStack(t.Context(), update)).OperationId, *must(c.UpdateStack(t.Context(), update)).OperationId)

	const body = "Parameters: {A: {Type: String}, B: {Type: String}}\n" + topic
	with := func(pairs ...string) error {
		return errorOf(c.CreateStack(t.Context(), &cfn.CreateStackInput{StackName: new("p"), TemplateBody: new(body), ClientRequestToken: new("one"), Parameters: parameters(pairs...)}))
	}
	c.ok(with("A=1", "B=2"))
	c.ok(with("B=2", "A=1"))
	c.refuses(with("A=1", "B=3"), "TokenAlreadyExistsException", "one")
}

func TestAnOperationIsFoundByItsID(t *testing.T) {
	c := newCloud(t, engine.Options{})
	c.create("other", topic, "CREATE_COMPLETE")
	id := c.create("s", topic, "CREATE_COMPLETE")
	c.remove("s", "DELETE_COMPLETE")
	asked := &cfn.DescribeEventsInput{OperationId: c.ends(id, "DELETE_COMPLETE").LastOperations[0].OperationId}
	found := must(c.DescribeEvents(t.Context(), asked)).OperationEvents
	c.equal(fmt.Sprintln(len(found), *found[0].StackId, found[3].ResourceStatus), "4 "+id+" DELETE_IN_PROGRESS\n")
	c.invalid(errorOf(c.as("222222222222", "x", "eu-west-1").DescribeEvents(t.Context(), asked)), "does not exist")
	c.invalid(errorOf(c.DescribeEvents(t.Context(), &cfn.DescribeEventsInput{OperationId: new("0")})), "does not exist")
}

// topics returns a template of many resources, each with an export.
func topics(count int) string {
	resources, outputs := "Resources:\n", "Outputs:\n"
	for i := range count {
		resources += fmt.Sprintf("  T%d: {Type: AWS::SNS::Topic}\n", i)
		outputs += fmt.Sprintf("  O%d: {Value: !Ref T%[1]d, Export: {Name: !Sub '${AWS::StackName}-%[1]d'}}\n", i)
	}
	return resources + outputs
}

func pagesOf[Page, Options any](c *cloud, more func() bool, next func(context.Context, ...func(Options)) (Page, error), size func(Page) int) string {
	var sizes []int
	for more() {
		sizes = append(sizes, size(must(next(c.t.Context()))))
	}
	return fmt.Sprint(sizes)
}

func TestPaging(t *testing.T) {
	c := newCloud(t, engine.Options{Exclusive: true})
	set := c.propose("wide", "all", topics(130), types.ChangeSetTypeCreate)
	rest := must(c.DescribeChangeSet(t.Context(), &cfn.DescribeChangeSetInput{ChangeSetName: set.ChangeSetId, NextToken: set.NextToken}))
	c.equal(fmt.Sprint(len(set.Changes), len(rest.Changes), rest.NextToken), "100 30 <nil>")
	c.ok(c.execute(set))
	for i := range 101 {
		c.ok(c.tryCreate(fmt.Sprint("s", i), topic))
	}
	c.remove("s7", "DELETE_COMPLETE")
	stacks, all := cfn.NewDescribeStacksPaginator(c, nil), cfn.NewListStacksPaginator(c, nil)
	exports, resources := cfn.NewListExportsPaginator(c, nil), cfn.NewListStackResourcesPaginator(c, &cfn.ListStackResourcesInput{StackName: new("wide")})
	c.equal(pagesOf(c, stacks.HasMorePages, stacks.NextPage, func(p *cfn.DescribeStacksOutput) int { return len(p.Stacks) }), "[100 1]")
	c.equal(pagesOf(c, all.HasMorePages, all.NextPage, func(p *cfn.ListStacksOutput) int { return len(p.StackSummaries) }), "[100 2]")
	c.equal(pagesOf(c, exports.HasMorePages, exports.NextPage, func(p *cfn.ListExportsOutput) int { return len(p.Exports) }), "[100 30]")
	c.equal(pagesOf(c, resources.HasMorePages, resources.NextPage, func(p *cfn.ListStackResourcesOutput) int { return len(p.StackResourceSummaries) }), "[100 30]")
	c.equal(len(c.events("wide")), 3+3*130)
	for _, token := range []*string{new("abcd"), set.NextToken} {
		c.invalid(errorOf(c.DescribeStacks(t.Context(), &cfn.DescribeStacksInput{NextToken: token})), "Invalid NextToken")
	}
	c.equal(len(must(c.DescribeStackResources(t.Context(), &cfn.DescribeStackResourcesInput{StackName: new("wide")})).StackResources), 100)
	c.equal(*must(c.ListStacks(t.Context(), nil)).StackSummaries[0].StackName, "s100")
	deleted := must(c.ListStacks(t.Context(), &cfn.ListStacksInput{StackStatusFilter: []types.StackStatus{types.StackStatusDeleteComplete}}))
	c.equal(fmt.Sprint(len(deleted.StackSummaries), *deleted.StackSummaries[0].StackName), "1s7")
}

func TestAccountsAndRegionsAreApart(t *testing.T) {
	c := newCloud(t, engine.Options{})
	id := c.create("net", network, "CREATE_COMPLETE")
	china := c.as("222222222222", "x", "cn-north-1")
	for _, other := range []*cloud{china, c.as("222222222222", "x", "eu-west-1"), c.as("x", "x", "us-east-1")} {
		c.invalid(errorOf(other.DescribeStacks(t.Context(), &cfn.DescribeStacksInput{StackName: &id})), "does not exist")
		c.equal(len(must(other.ListExports(t.Context(), nil)).Exports), 0)
	}
	china.create("net", "Resources: {Q: {Type: AWS::SQS::Queue, Properties: {QueueName: q}}}\nOutputs: {Arn: {Value: !GetAtt Q.Arn}, URL: {Value: !Ref Q}}", "CREATE_COMPLETE")
	c.equal(china.output("net", "Arn"), "arn:aws-cn:sqs:cn-north-1:222222222222:q")
	c.equal(china.output("net", "URL"), "https://sqs.cn-north-1.amazonaws.com.cn/222222222222/q")

	far := c.as("333333333333", "x", "us-east-1")
	far.create("far", topic+`
Outputs: {Vpc: {Value: {"Fn::GetStackOutput": {StackName: net, OutputName: Vpc, Region: eu-west-1, RoleArn: "arn:aws:iam::123456789012:role/read"}}}}`, "CREATE_COMPLETE")
	c.equal(far.output("far", "Vpc"), c.output("net", "Vpc"))
}

func TestProtectionAndPolicy(t *testing.T) {
	const policy = `{"Statement": [{"Effect": "Allow", "Action": "Update:*", "Principal": "*", "Resource": "*"},
		{"Effect": "Deny", "Action": ["Update:Replace", "Update:Delete"], "Principal": "*", "Resource": "*", "Condition": {"StringLike": {"ResourceType": ["AWS::EC2::V*"]}}}]}`
	c := newCloud(t, engine.Options{})
	must(c.CreateStack(t.Context(), &cfn.CreateStackInput{StackName: new("net"), TemplateBody: new(network), EnableTerminationProtection: new(true)}))
	must(c.SetStackPolicy(t.Context(), &cfn.SetStackPolicyInput{StackName: new("net"), StackPolicyBody: new(policy)}))
	c.equal(*must(c.GetStackPolicy(t.Context(), &cfn.GetStackPolicyInput{StackName: new("net")})).StackPolicyBody, policy)
	c.update("net", network, "UPDATE_COMPLETE", "Dns=true")
	c.update("net", network, "UPDATE_ROLLBACK_COMPLETE", "Cidr=10.1.0.0/16")
	c.contains(c.story("net"), "Vpc UPDATE_FAILED Action denied by stack policy")
	c.update("net", topic, "UPDATE_ROLLBACK_COMPLETE")
	must(c.UpdateStack(t.Context(), &cfn.UpdateStackInput{
		StackName: new("net"), TemplateBody: new(topic), StackPolicyDuringUpdateBody: new(`{"Statement": {"Effect": "Allow", "Action": "Update:*", "Resource": "*"}}`),
	}))
	c.ends("net", "UPDATE_COMPLETE")

	c.equal(*must(c.DescribeStacks(t.Context(), nil)).Stacks[0].EnableTerminationProtection, true)
	c.invalid(c.tryDelete("net"), "Stack [net] cannot be deleted while TerminationProtection is enabled")
	must(c.UpdateTerminationProtection(t.Context(), &cfn.UpdateTerminationProtectionInput{StackName: new("net"), EnableTerminationProtection: new(false)}))
	c.remove("net", "DELETE_COMPLETE")
}

func TestRateLimitAndLatency(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCloud(t, engine.Options{Simulation: engine.Simulation{Rate: 1, Burst: 2, Latency: 80 * time.Millisecond}})
		began := time.Now()
		must(c.ListStacks(t.Context(), nil))
		c.equal(time.Since(began), 80*time.Millisecond)
		must(c.ListExports(t.Context(), nil))
		c.refuses(c.tryCreate("s", topic), "Throttling", "Rate exceeded")
		must(c.as("x", "x", "us-east-1").ListStacks(t.Context(), nil))
		time.Sleep(time.Second)
		c.equal(len(must(c.ListStacks(t.Context(), nil)).StackSummaries), 0)
		c.equal(fmt.Sprint(c.engine.Calls()), "{5 1 map[CreateStack:1 ListExports:1 ListStacks:3]}")
	})
}

func (c *cloud) put(address, body string) int {
	response, err := c.config.HTTPClient.Do(must(http.NewRequest(http.MethodPut, address, strings.NewReader(body))))
	c.ok(err)
	defer response.Body.Close()
	return response.StatusCode
}

const waits = `
Resources:
  Handle: {Type: AWS::CloudFormation::WaitConditionHandle}
  Wait: {Type: AWS::CloudFormation::WaitCondition, Properties: {Handle: !Ref Handle, Count: 2, Timeout: 30}}
Outputs: {Data: {Value: !GetAtt Wait.Data}}`

func TestWaitConditions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCloud(t, engine.Options{})
		signal := func(stack, status, id string) {
			c.equal(c.put(c.physicalID(stack, "Handle"), `{"Status":"`+status+`","Reason":"why","UniqueId":"`+id+`","Data":"from `+id+`"}`), http.StatusOK)
		}
		for _, stack := range []string{"good", "bad", "late"} {
			c.create(stack, waits, "CREATE_IN_PROGRESS")
			signal(stack, "SUCCESS", "a")
			signal(stack, "SUCCESS", "a")
		}
		c.equal(c.put(c.physicalID("good", "Handle")+"0", `{"Status":"SUCCESS","UniqueId":"b"}`), http.StatusForbidden)
		c.equal(c.put(c.physicalID("good", "Handle"), `{"Status":"MAYBE","UniqueId":"b"}`), http.StatusBadRequest)
		c.equal(c.stack("good").StackStatus, types.StackStatusCreateInProgress)
		signal("good", "SUCCESS", "b")
		c.equal(c.output("good", "Data"), `{"a":"from a","b":"from b"}`)
		signal("bad", "FAILURE", "b")
		c.contains(c.story("bad"), "Wait CREATE_FAILED WaitCondition received failed message: 'why' for uniqueId: b")
		c.ends("late", "ROLLBACK_COMPLETE")
		c.contains(c.story("late"), "WaitCondition timed out. Received 1 conditions when expecting 2")
	})
}

func TestCreationPolicyAndInitMetadata(t *testing.T) {
	const body = `
Resources:
  Queue: {Type: AWS::SQS::Queue}
  Server:
    Type: AWS::EC2::Instance
    CreationPolicy: {ResourceSignal: {Timeout: PT1M}}
    Metadata: {"AWS::CloudFormation::Init": {config: {files: {/etc/queue: {content: !Sub "url=${Queue}"}}}}}`
	synctest.Test(t, func(t *testing.T) {
		c := newCloud(t, engine.Options{})
		for stack, status := range map[string]types.ResourceSignalStatus{"good": "SUCCESS", "bad": "FAILURE", "late": ""} {
			c.create(stack, body, "CREATE_IN_PROGRESS")
			c.equal(*c.resource(stack, "Server").Metadata, `{"AWS::CloudFormation::Init":{"config":{"files":{"/etc/queue":{"content":"url=`+c.physicalID(stack, "Queue")+`"}}}}}`)
			if status != "" {
				must(c.SignalResource(t.Context(), &cfn.SignalResourceInput{StackName: &stack, LogicalResourceId: new("Server"), UniqueId: new("i-1"), Status: status}))
			}
		}
		asInit := httptest.NewRequest(http.MethodGet, "/?Action=DescribeStackResource&ContentType=JSON&StackName=late&LogicalResourceId=Server", nil)
		asInit.Header.Set("Authorization", authorization("cloudformation"))
		reply := httptest.NewRecorder()
		c.engine.ServeHTTP(reply, asInit)
		c.contains(reply.Body.String(), `{"DescribeStackResourceResponse":{"DescribeStackResourceResult":{"StackResourceDetail":{`)
		c.contains(reply.Body.String(), `"Metadata":"{\"AWS::CloudFormation::Init\"`)
		c.contains(reply.Body.String(), `"LastUpdatedTimestamp":946684800`)
		c.contains(c.story("good"), "Server CREATE_IN_PROGRESS Received SUCCESS signal with UniqueId i-1\nServer CREATE_COMPLETE")
		c.contains(c.story("bad"), "Server CREATE_FAILED Received FAILURE signal with UniqueId i-1")
		c.ends("late", "ROLLBACK_COMPLETE")
		c.contains(c.story("late"), "Failed to receive 1 resource signal(s) within the specified duration")
	})
}
