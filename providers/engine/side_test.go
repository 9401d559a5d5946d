package engine_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	cfn "github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/kloi/kloi/providers/engine"
)

func (c *cloud) accountOfRole(role string) (*sts.GetCallerIdentityOutput, error) {
	config := c.config
	config.Credentials = stscreds.NewAssumeRoleProvider(sts.NewFromConfig(c.config), role)
	return sts.NewFromConfig(config).GetCallerIdentity(c.t.Context(), nil)
}

func TestRolesLeadToTheirAccounts(t *testing.T) {
	c := newCloud(t, engine.Options{})
	c.equal(*must(sts.NewFromConfig(c.config).GetCallerIdentity(t.Context(), nil)).Account, "123456789012")
	c.equal(*must(c.accountOfRole("arn:aws:iam::222222222222:role/deploy")).Account, "222222222222")
}

func TestKeysAreVerified(t *testing.T) {
	server := httptest.NewServer(newCloud(t, engine.Options{Keys: map[string]string{"team": "right"}}).engine)
	defer server.Close()
	c := connect(t, server.URL, server.Client())
	c.refuses(c.as("other", "right", "eu-west-1").tryCreate("s", topic), "InvalidClientTokenId", "invalid")
	c.refuses(c.as("team", "wrong", "eu-west-1").tryCreate("s", topic), "SignatureDoesNotMatch", "does not match")
	c = c.as("team", "right", "eu-west-1")
	must(c.CreateStack(t.Context(), &cfn.CreateStackInput{StackName: new("s"), TemplateURL: new(c.upload("a b+é.yaml", topic))}))
	c.equal(*must(c.accountOfRole("arn:aws:iam::123456789012:role/deploy")).Account, "123456789012")
	c.refuses(errorOf(c.accountOfRole("arn:aws:iam::222222222222:role/deploy")), "AccessDenied", "sts:AssumeRole")

	// Whoever has a key can work out the temporary ones that follow from it.
	const token = "99999999999:team"
	mac := hmac.New(sha256.New, []byte("right"))
	mac.Write([]byte("222222222222:" + token))
	c.config.Credentials = credentials.NewStaticCredentialsProvider("222222222222", hex.EncodeToString(mac.Sum(nil)), token)
	c.refuses(errorOf(sts.NewFromConfig(c.config).GetCallerIdentity(t.Context(), nil)), "InvalidClientTokenId", "invalid")
}

func TestObjects(t *testing.T) {
	c := newCloud(t, engine.Options{})
	client, ctx, bucket := c.s3(), t.Context(), new("shared")
	put := func(key, text string, match, noneMatch *string) (*s3.PutObjectOutput, error) {
		return client.PutObject(ctx, &s3.PutObjectInput{Bucket: bucket, Key: &key, Body: strings.NewReader(text), IfMatch: match, IfNoneMatch: noneMatch})
	}
	c.refuses(errorOf(put("a", "", nil, nil)), "NoSuchBucket", "")
	c.create("s", "Resources: {B: {Type: AWS::S3::Bucket, Properties: {BucketName: shared}}}", "CREATE_COMPLETE")
	c.equal(*must(c.as("x", "x", "us-east-1").s3().HeadBucket(ctx, &s3.HeadBucketInput{Bucket: bucket})).BucketRegion, "eu-west-1")
	c.equal(string(must(client.GetBucketLocation(ctx, &s3.GetBucketLocationInput{Bucket: bucket})).LocationConstraint), "eu-west-1")

	first := must(put("a", "one", nil, new("*"))).ETag
	c.refuses(errorOf(put("a", "two", nil, new("*"))), "PreconditionFailed", "")
	second := must(put("a", "two", first, nil)).ETag
	c.refuses(errorOf(put("a", "three", first, nil)), "PreconditionFailed", "")
	c.refuses(errorOf(put("b", "", first, nil)), "NoSuchKey", "")
	got := must(client.GetObject(ctx, &s3.GetObjectInput{Bucket: bucket, Key: new("a")}))
	c.equal(string(must(io.ReadAll(got.Body)))+*got.ETag, "two"+*second)
	c.equal(*must(client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: bucket, Key: new("a")})).ContentLength, int64(3))
	c.refuses(errorOf(client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: bucket, Key: new("b")})), "NotFound", "")

	for _, key := range []string{"p/1", "p/2", "p/3", "q"} {
		must(put(key, "", nil, nil))
	}
	var pages []string
	for list := s3.NewListObjectsV2Paginator(client, &s3.ListObjectsV2Input{Bucket: bucket, Prefix: new("p/"), MaxKeys: new(int32(2))}); list.HasMorePages(); {
		pages = append(pages, *must(list.NextPage(ctx)).Contents[0].Key)
	}
	c.equal(fmt.Sprint(pages), "[p/1 p/3]")
	c.remove("s", "DELETE_FAILED")
	c.contains(c.story("s"), "The bucket you tried to delete is not empty")
}

func TestLargeObjectsComeAndGoInParts(t *testing.T) {
	c := newCloud(t, engine.Options{})
	client, ctx, bucket, key := c.s3(), t.Context(), new("code"), new("app.zip")
	must(client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: bucket}))
	c.equal(*must(client.ListBuckets(ctx, nil)).Buckets[0].Name, "code")
	c.equal(len(must(c.as("222222222222", "x", "eu-west-1").s3().ListBuckets(ctx, nil)).Buckets), 0)

	id := must(client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{Bucket: bucket, Key: key, Metadata: map[string]string{"by": "ci"}})).UploadId
	part := func(number int32, text string) s3types.CompletedPart {
		sent := must(client.UploadPart(ctx, &s3.UploadPartInput{Bucket: bucket, Key: key, UploadId: id, PartNumber: &number, Body: strings.NewReader(text)}))
		return s3types.CompletedPart{PartNumber: &number, ETag: sent.ETag}
	}
	complete := func(parts ...s3types.CompletedPart) error {
		return errorOf(client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
			Bucket: bucket, Key: key, UploadId: id, MultipartUpload: &s3types.CompletedMultipartUpload{Parts: parts},
		}))
	}
	overwritten, second, first := part(2, "old"), part(2, "two"), part(1, "one")
	c.refuses(complete(first, overwritten), "InvalidPart", "Part 2")
	c.ok(complete(first, second))
	c.refuses(errorOf(client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: bucket, Key: key, UploadId: id})), "NoSuchUpload", "")
	for span, want := range map[string]string{"bytes=0-": "onetwo", "bytes=2-3": "et", "bytes=4-99": "wo"} {
		got := must(client.GetObject(ctx, &s3.GetObjectInput{Bucket: bucket, Key: key, Range: &span}))
		c.equal(string(must(io.ReadAll(got.Body)))+got.Metadata["by"], want+"ci")
	}
	c.refuses(errorOf(client.GetObject(ctx, &s3.GetObjectInput{Bucket: bucket, Key: key, Range: new("bytes=6-")})), "InvalidRange", "")
	c.refuses(errorOf(client.GetBucketAcl(ctx, &s3.GetBucketAclInput{Bucket: bucket})), "NotImplemented", "plain objects")
}

func TestSSMValuesAreReadAtEachUpdate(t *testing.T) {
	const writer = "Parameters: {V: {Type: String}}\nResources: {P: {Type: AWS::SSM::Parameter, Properties: {Name: /typed, Type: String, Value: !Ref V}}}"
	const reader = `
Parameters: {Typed: {Type: "AWS::SSM::Parameter::Value<String>", Default: /typed}}
Resources: {Topic: {Type: AWS::SNS::Topic, Properties: {DisplayName: !Sub "${Typed} {{resolve:ssm:/dynamic}} {{resolve:ssm:/dynamic:1}}"}}}`
	c := newCloud(t, engine.Options{})
	put := func(name, value string) {
		must(ssm.NewFromConfig(c.config).PutParameter(t.Context(), &ssm.PutParameterInput{Name: &name, Value: &value, Overwrite: new(true)}))
	}
	c.create("writer", writer, "CREATE_COMPLETE", "V=a")
	c.create("early", reader, "ROLLBACK_COMPLETE")
	put("/dynamic", "a")
	c.create("reader", reader, "CREATE_COMPLETE")
	c.invalid(c.tryUpdate("reader", reader, "Typed"), "No updates")
	c.update("writer", writer, "UPDATE_COMPLETE", "V=b")
	c.update("reader", reader, "UPDATE_COMPLETE", "Typed")
	typed := c.stack("reader").Parameters[0]
	c.equal(*typed.ParameterValue+"="+aws.ToString(typed.ResolvedValue), "/typed=b")
	put("/dynamic", "b")
	c.update("reader", reader, "UPDATE_COMPLETE", "Typed")

	put("/typed", "by hand")
	id := must(c.DetectStackDrift(t.Context(), &cfn.DetectStackDriftInput{StackName: new("writer")})).StackDriftDetectionId
	c.equal(string(must(c.DescribeStackDriftDetectionStatus(t.Context(), &cfn.DescribeStackDriftDetectionStatusInput{StackDriftDetectionId: id})).StackDriftStatus), "DRIFTED")
	drifts := must(c.DescribeStackResourceDrifts(t.Context(), &cfn.DescribeStackResourceDriftsInput{StackName: new("writer")})).StackResourceDrifts
	c.equal(*drifts[0].PropertyDifferences[0].ActualValue, "by hand")

	c.remove("writer", "DELETE_COMPLETE")
	found := must(ssm.NewFromConfig(c.config).GetParameters(t.Context(), &ssm.GetParametersInput{Names: []string{"/typed", "/dynamic:1"}}))
	c.equal(fmt.Sprint(found.InvalidParameters, *found.Parameters[0].Value), "[/typed]a")
}
