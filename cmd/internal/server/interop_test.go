//go:build interop

package server

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	cfn "github.com/aws/aws-sdk-go-v2/service/cloudformation"

	"github.com/kloi/kloi/providers/aws/mototest"
)

const queue = `
Parameters:
  Delay: {Type: Number, Default: 0}
  Takes: {Type: String, Default: 0s}
Resources:
  Queue: {Type: AWS::SQS::Queue, Properties: {DelaySeconds: !Ref Delay}, Metadata: {kloi: {Takes: !Ref Takes}}}
  Topic: {Type: AWS::SNS::Topic, DependsOn: Queue}
Outputs:
  Arn: {Value: !GetAtt Queue.Arn}
`

// isolated is an environment with dummy keys, in which AWS's tools reach only the address.
func isolated(t testing.TB, address string) []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "AWS_ENDPOINT_URL=" + address, "AWS_EC2_METADATA_DISABLED=true", "AWS_PAGER=",
		"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=secret", "AWS_DEFAULT_REGION=eu-west-1",
	}
}

func TestInteropWithTheAWSCLI(t *testing.T) {
	address, _ := start(t, t.TempDir(), "--keys", writeFile(t, "test secret"))
	file, environment := writeFile(t, queue), isolated(t, address)
	// run checks the output, or with a leading "!" the failure, of one command.
	run := func(t *testing.T, line, part string) {
		t.Helper()
		line, fails := strings.CutPrefix(strings.ReplaceAll(line, "FILE", file), "!")
		command := exec.CommandContext(t.Context(), "aws", append([]string{"--endpoint-url", address}, strings.Fields(line)...)...)
		command.Env = environment
		output, err := command.CombinedOutput()
		if (err != nil) != fails {
			t.Fatalf("aws %s: %v\n%s", line, err, output)
		}
		want(t, string(output), part)
	}
	t.Run("deploy", func(t *testing.T) {
		t.Parallel()
		const deploy = "cloudformation deploy --stack-name deployed --template-file FILE "
		run(t, "s3 mb s3://templates", "make_bucket")
		run(t, deploy+"--s3-bucket templates", "Successfully created/updated")
		run(t, deploy+"--parameter-overrides Delay=5 --tags team=web", "Successfully created/updated")
		run(t, deploy+"--tags team=web", "No changes to deploy")
		run(t, "cloudformation describe-stacks --stack-name deployed", "arn:aws:sqs:eu-west-1:123456789012:deployed-Queue-")
		run(t, "cloudformation describe-stack-events --stack-name deployed", "UPDATE_COMPLETE_CLEANUP_IN_PROGRESS")
		run(t, "cloudformation describe-stack-resources --stack-name deployed", "AWS::SNS::Topic")
		run(t, "cloudformation describe-stack-resource --stack-name deployed --logical-resource-id Queue", `\"Takes\":\"0s\"`)
	})
	t.Run("a file that goes in parts", func(t *testing.T) {
		t.Parallel()
		content := strings.Repeat("0123456789", 1_000_000)
		sent, fetched := writeFile(t, content), writeFile(t, "")
		run(t, "s3 mb s3://code", "make_bucket")
		run(t, "s3 cp "+sent+" s3://code/app.zip", "upload:")
		run(t, "s3 cp s3://code/app.zip "+fetched, "download:")
		run(t, "s3 ls", " code")
		if got, err := os.ReadFile(fetched); string(got) != content {
			t.Errorf("got back %d other bytes, %v", len(got), err)
		}
	})
	t.Run("create, cancel and delete", func(t *testing.T) {
		t.Parallel()
		run(t, "cloudformation validate-template --template-body file://FILE", `"ParameterKey": "Delay"`)
		run(t, "cloudformation create-stack --stack-name direct --template-body file://FILE", "stack/direct/")
		run(t, "cloudformation wait stack-create-complete --stack-name direct", "")
		run(t, "cloudformation update-stack --stack-name direct --use-previous-template --parameters ParameterKey=Takes,ParameterValue=1h", "StackId")
		run(t, "cloudformation cancel-update-stack --stack-name direct", "")
		run(t, "cloudformation wait stack-rollback-complete --stack-name direct", "")
		run(t, "cloudformation delete-stack --stack-name direct", "")
		run(t, "cloudformation wait stack-delete-complete --stack-name direct", "")
		run(t, "!cloudformation describe-stacks --stack-name direct", "Stack with id direct does not exist")
	})
}

// BenchmarkInteropBesideMoto takes stacks through create, describe and delete, one call at a time over HTTP.
func BenchmarkInteropBesideMoto(b *testing.B) {
	const network = `
Resources:
  Vpc: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.0.0.0/16}}
  A: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Ref Vpc, CidrBlock: 10.0.1.0/24}}
  B: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Ref Vpc, CidrBlock: 10.0.2.0/24}}
  Group: {Type: AWS::EC2::SecurityGroup, Properties: {VpcId: !Ref Vpc, GroupDescription: web}}
  Bucket: {Type: AWS::S3::Bucket}
Outputs: {Vpc: {Value: !Ref Vpc}}`
	engine, _ := start(b, b.TempDir())
	services := [][2]string{{"kloi-server", engine}, {"moto", mototest.Start(b).URL}}
	for _, template := range [][2]string{{"queue", queue}, {"network", network}} {
		for _, service := range services {
			c := client(service[1], "secret")
			cycle := func(b *testing.B, name string) {
				// A comment of its own keeps each template out of any cache.
				created := create(b, c, name, template[1]+"\n# "+name)
				want(b, status(b, c, name), "CREATE_COMPLETE")
				_, deleted := c.DeleteStack(b.Context(), &cfn.DeleteStackInput{StackName: &name})
				if err := cmp.Or(created, deleted); err != nil {
					b.Fatal(err)
				}
			}
			cycle(b, "warm-up")
			b.Run(template[0]+"/"+service[0], func(b *testing.B) {
				for i := 0; b.Loop(); i++ {
					cycle(b, fmt.Sprint(template[0], i))
				}
				b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "stacks/s")
			})
		}
	}
}
