package engine_test

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/kloi/kloi/providers/engine"
)

func authorization(service string) string {
	return "AWS4-HMAC-SHA256 Credential=test/20270101/eu-west-1/" + service + "/aws4_request, SignedHeaders=host, Signature=0"
}

// FuzzRequest wants a well-formed answer to any request, and no internal failure.
func FuzzRequest(f *testing.F) {
	body := "&TemplateBody=" + url.QueryEscape(waits+"\nParameters: {P: {Type: String, Default: x, NoEcho: true}}")
	for _, query := range []string{
		"Action=CreateStack&StackName=s&TimeoutInMinutes=1&Tags.member.1.Key=k&Tags.member.1.Value=v" + body,
		"Action=UpdateStack&StackName=net&UsePreviousTemplate=true&Parameters.member.1.ParameterKey=Dns&Parameters.member.1.ParameterValue=true&Tags=",
		"Action=CreateChangeSet&StackName=net&ChangeSetName=c&IncludeNestedStacks=true" + body,
		"Action=ExecuteChangeSet&StackName=net&ChangeSetName=ready&ClientRequestToken=t",
		"Action=DeleteStack&StackName=net&RetainResources.member.1=Vpc",
		"Action=DescribeStackEvents&StackName=net&NextToken=MDA",
		"Action=DescribeEvents&OperationId=x&Filters.FailedEvents=true",
		"Action=SignalResource&StackName=net&LogicalResourceId=Vpc&UniqueId=1&Status=SUCCESS",
		"Action=SetStackPolicy&StackName=net&StackPolicyBody=" + url.QueryEscape(`{"Statement":[{"Effect":"Deny"}]}`),
		"Action=ValidateTemplate&TemplateURL=https://templates.s3.amazonaws.com/net",
	} {
		f.Add(http.MethodPost, "/", authorization("cloudformation"), []byte(query))
	}
	f.Add(http.MethodPost, "/", authorization("sts"), []byte("Action=AssumeRole&RoleArn=arn:aws:iam::222222222222:role/r"))
	f.Add(http.MethodPost, "/", authorization("ssm"), []byte(`{"Name":"/a","Value":"b"}`))
	f.Add(http.MethodPut, "/templates/key", authorization("s3"), []byte("text"))
	f.Add(http.MethodGet, "/templates?list-type=2&prefix=n&delimiter=e", authorization("s3"), []byte{})
	f.Add(http.MethodPut, "/_kloi/signal/x", "", []byte(`{"Status":"SUCCESS","UniqueId":"1"}`))

	c := newCloud(f, engine.Options{})
	c.create("net", network, "CREATE_COMPLETE")
	c.propose("net", "ready", topic, "")
	c.upload("net", network)
	f.Fuzz(func(t *testing.T, method, target, signature string, body []byte) {
		request, err := http.NewRequest(method, "http://engine.invalid/"+strings.TrimPrefix(target, "/"), bytes.NewReader(body))
		if err != nil {
			return
		}
		request.Header.Set("Authorization", signature)
		request.Header.Set("X-Amz-Target", "AmazonSSM.PutParameter")
		reply := httptest.NewRecorder()
		c.engine.ServeHTTP(reply, request)
		if reply.Code == http.StatusInternalServerError {
			t.Fatal(reply.Body)
		}
		for decoder := xml.NewDecoder(reply.Body); reply.Header().Get("Content-Type") == "text/xml" && !errors.Is(err, io.EOF); _, err = decoder.Token() {
			if err != nil {
				t.Fatal(err)
			}
		}
	})
}
