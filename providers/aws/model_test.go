package aws_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kloi/kloi/providers"
)

// model is a busy service whose operations always succeed, for measuring pace.
type model struct {
	latency     time.Duration
	rate, burst float64
	takes       func(name string) time.Duration

	mu               sync.Mutex
	tokens           float64
	filled           time.Time
	calls, throttled int
	stacks           []*modelStack
}

type modelStack struct {
	name, verb, token string
	began, ends       time.Time
}

func (s *modelStack) status() providers.Status {
	if time.Now().Before(s.ends) {
		return providers.Status(s.verb + "_IN_PROGRESS")
	}
	return providers.Status(s.verb + "_COMPLETE")
}

func (s *modelStack) xml() string {
	return stackXML(providers.Stack{ID: idOf(s.name), Name: s.name, Status: s.status(), Created: s.began})
}

func (m *model) add(count int) {
	for i := range count {
		m.stacks = append(m.stacks, &modelStack{name: fmt.Sprint("s", i), verb: "CREATE", began: time.Now(), ends: time.Now()})
	}
}

func (m *model) answer(r *request) reply {
	time.Sleep(m.latency / 2)
	defer time.Sleep(m.latency / 2)
	if r.action == "GetCallerIdentity" {
		return r.ok(fields("Account", account))
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.calls++
	if m.rate > 0 {
		m.tokens, m.filled = min(m.tokens+time.Since(m.filled).Seconds()*m.rate, m.burst), time.Now()
		if m.tokens < 1 {
			m.throttled++
			return refuse(400, "Throttling", "Rate exceeded")
		}
		m.tokens--
	}
	name := r.form.Get("StackName")
	if name == "" {
		return m.list(r)
	}
	if r.action == "CreateStack" {
		m.stacks = append(m.stacks, &modelStack{name: name})
	}
	at := slices.IndexFunc(m.stacks, func(s *modelStack) bool { return s.name == name || strings.HasSuffix(name, "/"+s.name+"/1") })
	if at < 0 {
		return invalid("Stack with id " + name + " does not exist")
	}
	s := m.stacks[at]
	switch r.action {
	case "CreateStack", "DeleteStack":
		s.verb, s.token = strings.ToUpper(strings.TrimSuffix(r.action, "Stack")), r.form.Get("ClientRequestToken")
		s.began, s.ends = time.Now(), time.Now().Add(m.takes(s.name))
		return r.ok(fields("StackId", idOf(s.name)))
	case "DescribeStackEvents":
		story := []told{{stack: s.name, status: s.verb + "_IN_PROGRESS", token: s.token, at: s.began}}
		if !s.status().Busy() {
			story = append(story, told{stack: s.name, status: string(s.status()), token: s.token, at: s.ends})
		}
		return eventsReply(r, story)
	case "GetTemplate":
		return r.ok(fields("TemplateBody", "{}"))
	}
	return r.ok(list("Stacks", s.xml()))
}

func (m *model) list(r *request) reply {
	var members []string
	for _, s := range m.stacks {
		if r.action == "ListStacks" && s.verb == "DELETE" || r.action == "DescribeStacks" && s.status() != providers.DeleteComplete {
			members = append(members, s.xml())
		}
	}
	if r.action == "ListStacks" {
		return page(r, "StackSummaries", 100, members)
	}
	return page(r, "Stacks", 100, members)
}

// told is an event of a scripted story. With no resource it is the stack's own.
type told struct {
	stack, resource, status, reason, token, child string
	at                                            time.Time
}

func eventsReply(r *request, story []told) reply {
	var members []string
	for i, e := range slices.Backward(story) {
		resource, kind, physical := e.resource, "AWS::SQS::Queue", ""
		if e.resource == "" {
			resource, e.child = e.stack, e.stack
		}
		if e.child != "" {
			kind, physical = "AWS::CloudFormation::Stack", idOf(e.child)
		}
		members = append(members, fields("EventId", fmt.Sprint(i), "StackId", idOf(e.stack), "LogicalResourceId", resource,
			"ResourceType", kind, "PhysicalResourceId", physical, "ResourceStatus", e.status, "ResourceStatusReason", e.reason,
			"ClientRequestToken", e.token, "Timestamp", stamp(e.at)))
	}
	return page(r, "StackEvents", 100, members)
}
