//go:build interop

package drivers_test

import (
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kloi/kloi/providers/aws/mototest"
)

// moto is a cloud, read with bare HTTP so that no code of the drivers has a say.
type moto struct{ url string }

func startMoto(t *testing.T) moto { return moto{mototest.Start(t).URL} }

// call takes "SERVICE ACTION QUERY", "s3 METHOD PATH BODY" or "ssm ACTION JSON".
// It gives XML back as a line of "parent.element=text" for each text.
func (m moto) call(line string) string {
	words := append(strings.SplitN(line, " ", 3), "")
	service, action, rest := words[0], words[1], words[2]
	var request *http.Request
	switch service {
	case "s3":
		path, body, _ := strings.Cut(rest, " ")
		request = must(http.NewRequest(action, m.url+path, strings.NewReader(body)))
	case "ssm":
		request = must(http.NewRequest(http.MethodPost, m.url, strings.NewReader(rest)))
		request.Header.Set("X-Amz-Target", "AmazonSSM."+action)
	default:
		version := map[string]string{
			"ec2": "2016-11-15", "iam": "2010-05-08", "autoscaling": "2011-01-01", "monitoring": "2010-08-01", "elasticloadbalancing": "2012-06-01",
		}[service]
		request = must(http.NewRequest(http.MethodPost, m.url, strings.NewReader("Action="+action+"&Version="+version+"&"+rest)))
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=test/20260101/"+region+"/"+service+"/aws4_request, SignedHeaders=host, Signature=0")
	response, err := http.DefaultClient.Do(request)
	check(err)
	defer response.Body.Close()
	return flatten(string(must(io.ReadAll(response.Body))))
}

func flatten(text string) string {
	if !strings.HasPrefix(strings.TrimSpace(text), "<") {
		return text + "\n"
	}
	var flat strings.Builder
	path := []string{"", ""}
	for decoder := xml.NewDecoder(strings.NewReader(text)); ; {
		token, err := decoder.Token()
		if err != nil {
			return flat.String()
		}
		switch token := token.(type) {
		case xml.StartElement:
			path = append(path, token.Name.Local)
		case xml.EndElement:
			path = path[:len(path)-1]
		case xml.CharData:
			names := slices.DeleteFunc(slices.Clone(path), func(name string) bool { return name == "member" || name == "item" })
			if value := strings.TrimSpace(string(token)); value != "" {
				fmt.Fprintf(&flat, "%s=%s\n", strings.Join(names[len(names)-2:], "."), value)
			}
		}
	}
}

// values returns the texts of the elements whose path ends in name.
func (m moto) values(line, name string) []string {
	var values []string
	for _, match := range regexp.MustCompile(`(?m)(?:^|\.)`+name+`=(.*)$`).FindAllStringSubmatch(m.call(line), -1) {
		values = append(values, match[1])
	}
	return values
}

// forgetBucketTags makes up for moto, where a deleted bucket's tags pass to the
// next bucket of that name.
func (m moto) forgetBucketTags(name string) {
	for _, line := range []string{"s3 PUT /" + name, "s3 DELETE /" + name + "?tagging", "s3 DELETE /" + name} {
		m.call(line)
	}
}

// inventory lists all that the drivers could leave behind.
func (m moto) inventory() []string {
	var all []string
	for line, name := range map[string]string{
		"ec2 DescribeInstances Filter.1.Name=instance-state-name&Filter.1.Value.1=running&Filter.1.Value.2=stopped": "instancesSet.instanceId",
		"ec2 DescribeAddresses": "publicIp", "ec2 DescribeSecurityGroups": "securityGroupInfo.groupName",
		// Not all volumes: moto strands a root volume of its own when a launch configuration maps another.
		"ec2 DescribeVolumes Filter.1.Name=status&Filter.1.Value.1=available":   "volumeSet.volumeId",
		"ec2 DescribeVolumes Filter.1.Name=tag-key&Filter.1.Value.1=kloi:token": "volumeSet.volumeId",
		"iam ListUsers": "UserName", "iam ListGroups": "GroupName", "iam ListRoles": "RoleName",
		"iam ListInstanceProfiles": "InstanceProfileName", "iam ListPolicies Scope=Local": "PolicyName",
		"autoscaling DescribeAutoScalingGroups": "AutoScalingGroupName", "autoscaling DescribePolicies": "PolicyName",
		"autoscaling DescribeLaunchConfigurations":   "LaunchConfigurationName",
		"elasticloadbalancing DescribeLoadBalancers": "LoadBalancerName", "monitoring DescribeAlarms": "AlarmName", "s3 GET /": "Bucket.Name",
	} {
		for _, value := range m.values(line, name) {
			// A balancer with no group gets one from the cloud, which outlives it.
			if !strings.HasPrefix(value, "default_elb_") {
				all = append(all, name+" "+value)
			}
		}
	}
	slices.Sort(all)
	return all
}

func (m moto) wantInventory(t *testing.T, when string, want []string) {
	t.Helper()
	got := m.inventory()
	if !slices.Equal(got, want) {
		extra := slices.DeleteFunc(slices.Clone(got), func(item string) bool { return slices.Contains(want, item) })
		missing := slices.DeleteFunc(slices.Clone(want), func(item string) bool { return slices.Contains(got, item) })
		t.Errorf("%s, the cloud has gained %q and lost %q", when, extra, missing)
	}
}
