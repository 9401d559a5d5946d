package drivers

import (
	"cmp"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/kloi/kloi/providers/engine"
)

// restartNote says that an update stopped the instance, which it or its rollback
// must start again.
const restartNote = "restart"

// update changes what create set.
func (p instance) update(c *call, old instance, live types.Instance) error {
	needsStop := differ(old.whileStopped(), p.whileStopped())
	if differ(old.fixedDevices(), p.fixedDevices()) ||
		needsStop && live.RootDeviceType == types.DeviceTypeInstanceStore ||
		differ(old.SecurityGroupIds, p.SecurityGroupIds) && aws.ToString(live.VpcId) == "" ||
		(old.KernelId == nil) != (p.KernelId == nil) || (old.RamdiskId == nil) != (p.RamdiskId == nil) {
		return engine.ErrReplace
	}
	return inOrder(
		func() error { return p.updateStopped(c, old, live) },
		func() error { return p.updateGroups(c, old, live) },
		func() error { return p.updateProfile(c, old) },
		func() error {
			return each(without(p.BlockDeviceMappings, old.BlockDeviceMappings), func(d instanceDevice) error {
				ebs := &types.EbsInstanceBlockDeviceSpecification{DeleteOnTermination: new(or(orZero(d.Ebs).DeleteOnTermination, true))}
				return c.modifyInstance(true, ec2.ModifyInstanceAttributeInput{
					BlockDeviceMappings: []types.InstanceBlockDeviceMappingSpecification{{DeviceName: d.DeviceName, Ebs: ebs}},
				})
			})
		},
		func() error {
			switch ids := []string{*c.id}; {
			case old.Monitoring == p.Monitoring:
				return nil
			case p.Monitoring:
				return errOf(c.ec2.MonitorInstances(c, &ec2.MonitorInstancesInput{InstanceIds: ids}))
			default:
				return errOf(c.ec2.UnmonitorInstances(c, &ec2.UnmonitorInstancesInput{InstanceIds: ids}))
			}
		},
		func() error { return c.retagEC2(old.Tags, p.Tags) })
}

// fixedDevices returns the mappings less the one setting that can change in place.
func (p instance) fixedDevices() map[string]types.BlockDeviceMapping {
	devices := map[string]types.BlockDeviceMapping{}
	for _, device := range p.BlockDeviceMappings {
		mapping := device.mapping()
		if mapping.Ebs != nil {
			mapping.Ebs.DeleteOnTermination = nil
		}
		devices[*device.DeviceName] = mapping
	}
	return devices
}

// whileStopped returns a call for each setting that only a stopped instance can change.
func (p instance) whileStopped() []ec2.ModifyInstanceAttributeInput {
	data, _ := p.UserData.bytes()
	return []ec2.ModifyInstanceAttributeInput{
		{InstanceType: &types.AttributeValue{Value: new(string(cmp.Or(p.InstanceType, defaultInstanceType)))}},
		{EbsOptimized: &types.AttributeBooleanValue{Value: new(orZero(p.EbsOptimized))}},
		{Kernel: &types.AttributeValue{Value: p.KernelId}},
		{Ramdisk: &types.AttributeValue{Value: p.RamdiskId}},
		{UserData: &types.SecureBlobAttributeValue{Value: data}},
	}
}

func (p instance) updateStopped(c *call, old instance, live types.Instance) error {
	ids := []string{*c.id}
	changes := without(p.whileStopped(), old.whileStopped())
	if len(changes) > 0 && orZero(live.State).Name == types.InstanceStateNameRunning {
		err := inOrder(
			func() error { return c.note(restartNote, "yes") },
			func() error { return errOf(c.ec2.StopInstances(c, &ec2.StopInstancesInput{InstanceIds: ids})) },
			func() error { return errOf(c.awaitInstance(types.InstanceStateNameStopped)) })
		if err != nil {
			return err
		}
	}
	err := each(changes, func(change ec2.ModifyInstanceAttributeInput) error { return c.modifyInstance(true, change) })
	if err != nil || c.Checkpoint[restartNote] == "" {
		return err
	}
	return inOrder(
		func() error { return errOf(c.ec2.StartInstances(c, &ec2.StartInstancesInput{InstanceIds: ids})) },
		func() error { return errOf(c.awaitInstance(types.InstanceStateNameRunning)) },
		func() error { return c.note(restartNote, "") })
}

func (p instance) updateGroups(c *call, old instance, live types.Instance) error {
	if !differ(old.SecurityGroupIds, p.SecurityGroupIds) {
		return nil
	}
	ids, names := p.groups()
	if len(ids)+len(names) == 0 {
		names = []string{"default"}
	}
	for _, name := range names {
		group, err := c.groupNamed(name, live.VpcId)
		if err != nil {
			return err
		}
		ids = append(ids, aws.ToString(group.GroupId))
	}
	return c.modifyInstance(true, ec2.ModifyInstanceAttributeInput{Groups: ids})
}

func (p instance) updateProfile(c *call, old instance) error {
	if !differ(old.IamInstanceProfile, p.IamInstanceProfile) {
		return nil
	}
	out, err := c.ec2.DescribeIamInstanceProfileAssociations(c, &ec2.DescribeIamInstanceProfileAssociationsInput{
		Filters: []types.Filter{filter("instance-id", *c.id), filter("state", "associating", "associated")},
	})
	if err != nil {
		return err
	}
	var association *string
	for _, a := range out.IamInstanceProfileAssociations {
		if !differ(a.InstanceId, c.id) {
			association = a.AssociationId
		}
	}
	return c.insist(spreadLimit, func() error {
		switch profile := p.profile(); {
		case profile == nil && association == nil:
			return nil
		case profile == nil:
			return errOf(c.ec2.DisassociateIamInstanceProfile(c, &ec2.DisassociateIamInstanceProfileInput{AssociationId: association}))
		case association == nil:
			return errOf(c.ec2.AssociateIamInstanceProfile(c, &ec2.AssociateIamInstanceProfileInput{InstanceId: c.id, IamInstanceProfile: profile}))
		default:
			return errOf(c.ec2.ReplaceIamInstanceProfileAssociation(c, &ec2.ReplaceIamInstanceProfileAssociationInput{AssociationId: association, IamInstanceProfile: profile}))
		}
	}, unseenProfile)
}

func (c *call) modifyInstance(needed bool, input ec2.ModifyInstanceAttributeInput) error {
	if !needed {
		return nil
	}
	input.InstanceId = c.id
	return errOf(c.ec2.ModifyInstanceAttribute(c, &input))
}
