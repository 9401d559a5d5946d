package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// The clients that make real resources are large, and belong to kloi-server alone.
func TestLinksNoResourceClient(t *testing.T) {
	listed, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	const service = "github.com/aws/aws-sdk-go-v2/service/"
	packages := strings.Fields(string(listed))
	if !slices.Contains(packages, service+"cloudformation") {
		t.Fatal("the list lacks even the CloudFormation client")
	}
	for _, name := range []string{"ec2", "iam", "autoscaling", "elasticloadbalancing", "cloudwatch"} {
		if slices.Contains(packages, service+name) {
			t.Errorf("kloi links the %s client", name)
		}
	}
}
