package engine_test

import (
	"fmt"
	"os"
	"runtime"
	"testing"

	cfn "github.com/aws/aws-sdk-go-v2/service/cloudformation"

	"github.com/kloi/kloi/providers/engine"
)

// BenchmarkWith2000Stacks times calls through the SDK, with ten resources in each stored stack.
func BenchmarkWith2000Stacks(b *testing.B) {
	c, body := newCloud(b, engine.Options{Exclusive: true}), topics(10)
	for i := range 2000 {
		c.ok(c.tryCreate(fmt.Sprint("s", i), body))
	}
	b.Run("describe", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			c.stack(fmt.Sprint("s", i%2000))
		}
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		b.ReportMetric(float64(memory.Sys)/1e6, "runtime-MB")
		b.ReportMetric(float64(must(os.Stat(c.path)).Size())/1e6, "file-MB")
	})
	b.Run("page of 100", func(b *testing.B) {
		for b.Loop() {
			must(c.DescribeStacks(b.Context(), nil))
		}
	})
	b.Run("events", func(b *testing.B) {
		for b.Loop() {
			must(c.DescribeStackEvents(b.Context(), &cfn.DescribeStackEventsInput{StackName: new("s1000")}))
		}
	})
	b.Run("create and delete", func(b *testing.B) {
		for b.Loop() {
			c.ok(c.tryCreate("new", body))
			c.ok(c.tryDelete("new"))
		}
	})
}

// BenchmarkSharedFile is what kloi --local does: the file is opened for each call.
func BenchmarkSharedFile(b *testing.B) {
	c := newCloud(b, engine.Options{StandIns: true})
	c.create("net", network, "CREATE_COMPLETE")
	b.Run("open and describe", func(b *testing.B) {
		for b.Loop() {
			e := must(engine.Open(c.path, engine.Options{StandIns: true}))
			connect(b, "http://engine.invalid", e.Client()).stack("net")
			c.ok(e.Close())
		}
	})
	b.Run("create and delete", func(b *testing.B) {
		for b.Loop() {
			c.ok(c.tryCreate("new", network))
			c.ok(c.tryDelete("new"))
		}
	})
	b.Run("500 resources", func(b *testing.B) {
		body := "Resources:\n"
		for i := range 500 {
			body += fmt.Sprintf("  T%d: {Type: AWS::SNS::Topic}\n", i)
		}
		for b.Loop() {
			c.ok(c.tryCreate("wide", body))
			c.ok(c.tryDelete("wide"))
		}
	})
}
