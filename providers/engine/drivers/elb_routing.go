package drivers

import (
	"maps"
	"slices"

	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"
)

// routing is a balancer's listeners, and the policies that are bound to them.
type routing struct {
	AppCookieStickinessPolicy []appCookiePolicy
	LBCookieStickinessPolicy  []balancerCookiePolicy
	Listeners                 []listener `cfn:"required"`
	Policies                  []balancerPolicy
}

//nolint:revive // Fields are spelled as the properties are.
type listener struct {
	InstancePort     *int32 `cfn:"required"`
	InstanceProtocol *string
	LoadBalancerPort int32 `cfn:"required"`
	PolicyNames      []string
	Protocol         *string `cfn:"required"`
	SSLCertificateId *string
}

type appCookiePolicy struct {
	CookieName, PolicyName *string `cfn:"required"`
}

type balancerCookiePolicy struct {
	CookieExpirationPeriod *int64
	PolicyName             *string `cfn:"required"`
}

type balancerPolicy struct {
	Attributes                       []policyAttribute
	InstancePorts, LoadBalancerPorts []int32
	PolicyName, PolicyType           *string `cfn:"required"`
}

type policyAttribute struct{ Name, Value *string }

// definition is a policy of any of the three kinds; one of its parts is set.
type definition struct {
	name     string
	app      *appCookiePolicy
	balancer *balancerCookiePolicy
	general  *balancerPolicy
}

func (r routing) definitions() []definition {
	return slices.Concat(
		convert(r.AppCookieStickinessPolicy, func(p appCookiePolicy) definition { return definition{name: *p.PolicyName, app: &p} }),
		convert(r.LBCookieStickinessPolicy, func(p balancerCookiePolicy) definition { return definition{name: *p.PolicyName, balancer: &p} }),
		convert(r.Policies, func(p balancerPolicy) definition {
			p.InstancePorts, p.LoadBalancerPorts = nil, nil
			return definition{name: *p.PolicyName, general: &p}
		}))
}

func (d definition) create(c *call) error {
	switch {
	case d.app != nil:
		return errOf(c.elb.CreateAppCookieStickinessPolicy(c, &elb.CreateAppCookieStickinessPolicyInput{LoadBalancerName: c.id, PolicyName: &d.name, CookieName: d.app.CookieName}))
	case d.balancer != nil:
		return errOf(c.elb.CreateLBCookieStickinessPolicy(c, &elb.CreateLBCookieStickinessPolicyInput{LoadBalancerName: c.id, PolicyName: &d.name, CookieExpirationPeriod: d.balancer.CookieExpirationPeriod}))
	}
	return errOf(c.elb.CreateLoadBalancerPolicy(c, &elb.CreateLoadBalancerPolicyInput{
		LoadBalancerName: c.id, PolicyName: &d.name, PolicyTypeName: d.general.PolicyType,
		PolicyAttributes: convert(d.general.Attributes, func(a policyAttribute) types.PolicyAttribute {
			return types.PolicyAttribute{AttributeName: a.Name, AttributeValue: a.Value}
		}),
	}))
}

func (r routing) listeners() []types.Listener {
	return convert(r.Listeners, func(l listener) types.Listener {
		return types.Listener{
			InstancePort: l.InstancePort, InstanceProtocol: l.InstanceProtocol, LoadBalancerPort: l.LoadBalancerPort,
			Protocol: l.Protocol, SSLCertificateId: l.SSLCertificateId,
		}
	})
}

// port is a listener's port, or one of the instances'.
type port struct {
	number  int32
	backend bool
}

func (r routing) bindings() map[port][]string {
	bound := map[port][]string{}
	add := func(at port, names ...string) {
		if len(names) > 0 {
			bound[at] = append(bound[at], without(names, bound[at])...)
		}
	}
	for _, l := range r.Listeners {
		add(port{number: l.LoadBalancerPort}, l.PolicyNames...)
	}
	for _, p := range r.Policies {
		for _, number := range p.LoadBalancerPorts {
			add(port{number: number}, *p.PolicyName)
		}
		for _, number := range p.InstancePorts {
			add(port{number: number, backend: true}, *p.PolicyName)
		}
	}
	return bound
}

func (p port) bind(c *call, names []string) error {
	names = append([]string{}, names...) // The call takes an empty list, but not none.
	if p.backend {
		return errOf(c.elb.SetLoadBalancerPoliciesForBackendServer(c, &elb.SetLoadBalancerPoliciesForBackendServerInput{LoadBalancerName: c.id, InstancePort: &p.number, PolicyNames: names}))
	}
	return errOf(c.elb.SetLoadBalancerPoliciesOfListener(c, &elb.SetLoadBalancerPoliciesOfListenerInput{LoadBalancerName: c.id, LoadBalancerPort: p.number, PolicyNames: names}))
}

// route makes anew the listeners and policies that differ, since neither can be
// edited. A policy must be unbound before it is deleted.
func (r routing) route(c *call, old routing) error {
	if !differ(old, r) {
		return nil
	}
	stale := convert(without(old.definitions(), r.definitions()), func(d definition) string { return d.name })
	before, after := old.bindings(), r.bindings()
	return inOrder(
		func() error {
			return each(slices.Collect(maps.Keys(before)), func(at port) error {
				kept := without(before[at], append(without(before[at], after[at]), stale...))
				if len(kept) == len(before[at]) {
					return nil
				}
				return unlessGone(at.bind(c, kept))
			})
		},
		func() error {
			return reconcile(old.definitions(), r.definitions(), func(d definition) error {
				return unless(d.create(c), "DuplicatePolicyName")
			}, func(d definition) error {
				return errOf(c.elb.DeleteLoadBalancerPolicy(c, &elb.DeleteLoadBalancerPolicyInput{LoadBalancerName: c.id, PolicyName: &d.name}))
			})
		},
		func() error {
			if c.creating {
				return nil
			}
			return reconcile(old.listeners(), r.listeners(), func(l types.Listener) error {
				return errOf(c.elb.CreateLoadBalancerListeners(c, &elb.CreateLoadBalancerListenersInput{LoadBalancerName: c.id, Listeners: []types.Listener{l}}))
			}, func(l types.Listener) error {
				return errOf(c.elb.DeleteLoadBalancerListeners(c, &elb.DeleteLoadBalancerListenersInput{LoadBalancerName: c.id, LoadBalancerPorts: []int32{l.LoadBalancerPort}}))
			})
		},
		func() error {
			return each(slices.Collect(maps.Keys(after)), func(at port) error { return at.bind(c, after[at]) })
		})
}
