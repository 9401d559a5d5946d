package drivers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/kloi/kloi/providers"
)

type updatePolicy struct {
	// The engine carries this one out, by replacing the group.
	AutoScalingReplacingUpdate *struct{ WillReplace bool }
	AutoScalingRollingUpdate   *rollingUpdate
}

type rollingUpdate struct {
	MaxBatchSize                  int32
	MinInstancesInService         int32
	MinSuccessfulInstancesPercent *int32
	PauseTime                     *time.Duration
	SuspendProcesses              []string
	WaitOnResourceSignals         bool
}

// Entries of a group's checkpoint.
const (
	// runsNote, with an instance's id, holds what it was launched with. One that
	// has no such note during an update is new, and has yet to prove itself.
	runsNote = "runs "
	// targetNote is what the update under way is to launch.
	targetNote = "target"
	// capacityNote and suspendedNote are what a rolling update must put back.
	capacityNote  = "capacity"
	suspendedNote = "suspended"
)

// launches is the settings whose change makes instances obsolete.
func launches(configuration, subnets *string) string {
	return orZero(configuration) + " " + strings.Join(slices.Sorted(strings.SplitSeq(orZero(subnets), ",")), ",")
}

func members(live types.AutoScalingGroup) []string { return instancesIn(live, "InService", "Pending") }

// takeStock notes what each instance runs before the group changes. So a rollback
// replaces only the instances that the update launched.
func (c *call) takeStock(p autoScalingGroup) error {
	target := launches(p.LaunchConfigurationName, p.subnets())
	if c.Resumed && c.Checkpoint[targetNote] == target {
		return nil
	}
	live, err := c.scalingGroup()
	if err != nil {
		return err
	}
	before := maps.Clone(c.Checkpoint)
	maps.DeleteFunc(c.Checkpoint, func(note, _ string) bool { return strings.HasPrefix(note, runsNote) })
	for _, i := range live.Instances {
		note := runsNote + orZero(i.InstanceId)
		c.Checkpoint[note] = cmp.Or(before[note], launches(i.LaunchConfigurationName, live.VPCZoneIdentifier))
	}
	c.Checkpoint[targetNote] = target
	return c.Save()
}

// roll replaces the obsolete instances, if there is a policy, and puts back what it or an earlier attempt changed for that.
func (c *call) roll(policy *rollingUpdate) error {
	var err error
	if policy != nil {
		err = policy.run(c)
	}
	if names := strings.Fields(c.Checkpoint[suspendedNote]); len(names) > 0 {
		input := &autoscaling.ResumeProcessesInput{AutoScalingGroupName: c.id, ScalingProcesses: names}
		if _, failed := c.autoScaling.ResumeProcesses(context.WithoutCancel(c), input); failed != nil {
			return cmp.Or(err, failed)
		}
		err = cmp.Or(err, c.note(suspendedNote, ""))
	}
	// After a failure, scaling in could take the only good instances.
	if err != nil {
		return err
	}
	live, err := c.scalingGroup()
	if extra := c.surplus(live); extra > 0 {
		err = c.setCapacity(*live.DesiredCapacity - extra)
	}
	if err != nil {
		return err
	}
	delete(c.Checkpoint, capacityNote)
	return c.note(targetNote, "")
}

// surplus is the capacity that was added to keep enough instances in service.
func (c *call) surplus(live types.AutoScalingGroup) int32 {
	usual, err := strconv.ParseInt(c.Checkpoint[capacityNote], 10, 32)
	if err != nil {
		return 0
	}
	return orZero(live.DesiredCapacity) - max(int32(usual), orZero(live.MinSize))
}

func (c *call) setCapacity(capacity int32) error {
	return errOf(c.autoScaling.UpdateAutoScalingGroup(c, &autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: c.id, DesiredCapacity: &capacity}))
}

func (r *rollingUpdate) run(c *call) error {
	var live types.AutoScalingGroup
	var current string
	var err error
	// A read that lags would make every instance look current. A cloud that words the settings otherwise is believed in the end.
	_ = c.await(lagLimit, "the group's new settings", func() (bool, error) {
		live, err = c.scalingGroup()
		current = launches(live.LaunchConfigurationName, live.VPCZoneIdentifier)
		return current == c.Checkpoint[targetNote], err
	})
	if err != nil {
		return err
	}
	runs := func(id string) string { return c.Checkpoint[runsNote+id] }
	obsolete := slices.DeleteFunc(members(live), func(id string) bool { return runs(id) == "" || runs(id) == current })
	// A call that is resumed may have terminated the last obsolete instance, and not seen its successor.
	if len(obsolete) == 0 && !slices.ContainsFunc(slices.Collect(maps.Keys(c.Checkpoint)), func(note string) bool {
		return strings.HasPrefix(note, runsNote) && c.Checkpoint[note] != current
	}) {
		return nil
	}
	size := min(max(r.MaxBatchSize, 1), orZero(live.MaxSize)-r.MinInstancesInService)
	if size < 1 && len(obsolete) > 0 {
		return errors.New("the rolling update's MinInstancesInService must be less than the group's MaxSize")
	}
	size = max(1, min(size, int32(len(obsolete))))
	total := max(len(obsolete), 1)
	b := batches{rollingUpdate: r, current: current, left: int32(len(obsolete)), spare: total - (total*int(or(r.MinSuccessfulInstancesPercent, 100))+50)/100}
	if b.failedBefore, err = c.failedActivities(); err != nil {
		return err
	}
	err = inOrder(
		func() error {
			return c.Report(fmt.Sprintf("Rolling update initiated. Terminating %d obsolete instance(s) in batches of %d, while keeping at least %d in service.", len(obsolete), size, r.MinInstancesInService))
		},
		func() error { return r.suspend(c, live) },
		func() error {
			desired, needed := orZero(live.DesiredCapacity), r.MinInstancesInService+size
			if desired >= needed || len(obsolete) == 0 {
				return nil
			}
			if err := c.note(capacityNote, cmp.Or(c.Checkpoint[capacityNote], fmt.Sprint(desired))); err != nil {
				return err
			}
			return c.setCapacity(needed)
		},
		func() error { return b.replace(c, nil) })
	if err != nil {
		return err
	}
	// Instances that failed go first, in case the others are all that work.
	slices.SortStableFunc(obsolete, func(a, b string) int { return cmp.Compare(runs(a), runs(b)) })
	return each(slices.Collect(slices.Chunk(obsolete, int(size))), func(ids []string) error { return b.replace(c, ids) })
}

// suspend leaves out the processes that something else has suspended, which are not to be resumed.
func (r *rollingUpdate) suspend(c *call, live types.AutoScalingGroup) error {
	already := convert(live.SuspendedProcesses, func(p types.SuspendedProcess) string { return orZero(p.ProcessName) })
	return ifAny(without(r.SuspendProcesses, already), func(names []string) error {
		noted := strings.Fields(c.Checkpoint[suspendedNote])
		if err := c.note(suspendedNote, strings.Join(append(noted, without(names, noted)...), " ")); err != nil {
			return err
		}
		return errOf(c.autoScaling.SuspendProcesses(c, &autoscaling.SuspendProcessesInput{AutoScalingGroupName: c.id, ScalingProcesses: names}))
	})
}

// batches is one run of a rolling update.
type batches struct {
	*rollingUpdate
	current string
	// left is how many instances are still to go.
	left int32
	// spare is how many more instances may fail.
	spare        int
	failedBefore []types.Activity
}

// replace terminates instances, and waits until the group is whole and its new ones have proved themselves.
func (b *batches) replace(c *call, ids []string) error {
	live, err := c.scalingGroup()
	if err != nil {
		return err
	}
	extra := c.surplus(live)
	err = each(ids, func(id string) error {
		// The last to go give back the surplus, which is safer than leaving the group to choose.
		shrink := b.left <= extra
		if b.left--; !slices.Contains(members(live), id) {
			return nil
		}
		input := &autoscaling.TerminateInstanceInAutoScalingGroupInput{InstanceId: &id, ShouldDecrementDesiredCapacity: &shrink}
		return c.insist(releaseLimit, func() error { return errOf(c.autoScaling.TerminateInstanceInAutoScalingGroup(c, input)) }, "ScalingActivityInProgress")
	})
	if err != nil {
		return err
	}
	serving, err := c.awaitCapacity(ids, b.failedBefore)
	if err != nil {
		return err
	}
	fresh := slices.DeleteFunc(serving, func(id string) bool { return c.Checkpoint[runsNote+id] != "" })
	failed, err := b.pause(c, fresh)
	if err != nil {
		return err
	}
	staying, before := without(members(live), ids), maps.Clone(c.Checkpoint)
	maps.DeleteFunc(c.Checkpoint, func(note, _ string) bool {
		id, isInstance := strings.CutPrefix(note, runsNote)
		return isInstance && !slices.Contains(staying, id)
	})
	for _, id := range fresh {
		c.Checkpoint[runsNote+id] = b.current
	}
	if b.spare -= len(failed); b.spare >= 0 {
		if maps.Equal(before, c.Checkpoint) {
			return nil
		}
		return c.Save()
	}
	for _, id := range failed {
		c.Checkpoint[runsNote+id] = " failed"
	}
	return fmt.Errorf("the rolling update stopped, as no SUCCESS signal came from %s; an instance must signal under its own id, within PauseTime", strings.Join(failed, ", "))
}

// pause returns the instances that signalled a failure, or not in time.
func (b *batches) pause(c *call, fresh []string) (failed []string, err error) {
	if len(fresh) == 0 {
		return nil, nil
	}
	if err := c.Report("New instance(s) added to the group: " + strings.Join(fresh, ", ") + "."); err != nil {
		return nil, err
	}
	if !b.WaitOnResourceSignals {
		return nil, providers.Sleep(c, orZero(b.PauseTime))
	}
	limit := or(b.PauseTime, 5*time.Minute)
	deadline := time.Now().Add(limit)
	err = c.await(limit+time.Minute, "signals", func() (bool, error) {
		successes, err := c.Signals()
		failed = slices.DeleteFunc(slices.Clone(fresh), func(id string) bool { return successes[id] })
		silent := without(failed, slices.Collect(maps.Keys(successes)))
		return len(silent) == 0 || len(failed)-len(silent) > b.spare || !time.Now().Before(deadline), err
	})
	return failed, err
}
