//go:build bench

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// input is a one-stack project that is large in one way.
type input struct {
	unit string
	size int
	// write saves the stack's template and files, and returns more arguments for stacks.new.
	write func(dir string, size int) (string, error)
	// revisions is how many updates the stack goes through before it is measured.
	revisions int
}

// Every input's template starts so. A new Revision changes what refers to it.
const inputHead = `Parameters:
  Revision: {Type: String}
Outputs:
  Revision: {Value: !Ref Revision}
Resources:
`

// largeInputs measures each input at a tenth of its size too, to show how the time grows.
func (t *trial) largeInputs(ctx context.Context) {
	if err := t.service.makeBucket(ctx); err != nil {
		t.fail("bucket", err)
		return
	}
	for _, in := range []input{
		{unit: "kB of template", size: 990, write: writeLongTemplate},
		{unit: "Handlebars items", size: 10_000, write: writeRenderedLoop},
		{unit: "Fn::ForEach items", size: 10_000, write: writeForEach},
		{unit: "files to package", size: 5_000, write: writeFiles},
		{unit: "events", size: 10_000, write: writeEventful, revisions: 10},
	} {
		for _, part := range []float64{0.1, 1} {
			t.measureInput(ctx, in, scale(in.size, part*t.Scale))
		}
	}
}

func (t *trial) measureInput(ctx context.Context, in input, size int) {
	name, dir, stack := fmt.Sprint(size, " ", in.unit, ": "), filepath.Join(t.dirs[0], "input"), &member{name: "input"}
	arguments, err := in.write(dir, size)
	err = errors.Join(err, writeFile(filepath.Join(dir, "config.star"), fmt.Sprintf(
		`stacks.add(stacks.new(name = %q, region = %q, bucket = %q, template = os.open("t.yaml"), parameters = {"Revision": kloi.var("revision")}, %s))`,
		stack.name, region, bucket, arguments)))
	defer os.RemoveAll(dir)
	if err != nil {
		t.fail(name+"files", err)
		return
	}
	own := *t
	own.dirs, own.live = []string{dir}, append(slices.Clone(t.live), stack)
	revised := func(args ...string) []string {
		return append(slices.Clone(args), fmt.Sprint("--var=revision=", stack.revision))
	}
	own.change(ctx, name+creating, 0, revised(t.tool.apply...))
	for stack.revision < in.revisions && !own.broken {
		stack.revision++
		if _, err := own.sample(ctx, revised(t.tool.apply...)...); err != nil {
			own.fail(name+"history", err)
			own.broken = true
		}
	}
	own.look(ctx, name+replanning, nil, revised(t.tool.plan...)...)
	stack.revision++
	own.look(ctx, name+"plan of a change", nil, revised("plan", "--diff")...)
	own.change(ctx, name+"update", 0, revised(t.tool.apply...))
	own.live = t.live
	own.change(ctx, name+destroying, 0, revised(t.tool.destroy...))
	t.broken = own.broken
}

func writeTemplate(dir, text string) error { return writeFile(filepath.Join(dir, "t.yaml"), text) }

// topics returns so many resources, which every revision changes.
func topics(count, tags int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "  Topic%03d:\n    Type: AWS::SNS::Topic\n    Properties:\n      DisplayName: !Ref Revision\n      Tags:\n", i)
		for tag := range tags {
			fmt.Fprintf(&text, "        - Key: label-%02d\n          Value: !Sub '${AWS::StackName}-%03d-%02d'\n", tag, i, tag)
		}
	}
	return text.String()
}

func writeLongTemplate(dir string, kilobytes int) (string, error) {
	const tags = 27
	return "", writeTemplate(dir, inputHead+topics(max(kilobytes*1000/len(topics(1, tags)), 1), tags))
}

// writeEventful makes a resource for each twenty events, since an update gives it two.
func writeEventful(dir string, events int) (string, error) {
	return "", writeTemplate(dir, inputHead+topics(max(events/20, 1), 1))
}

const settingsHead = `  Settings:
    Type: AWS::Glue::Database
    Properties:
      CatalogId: !Ref AWS::AccountId
      DatabaseInput:
        Description: !Ref Revision
        Parameters:
`

func writeRenderedLoop(dir string, items int) (string, error) {
	return fmt.Sprintf(`values = {"items": [{"key": "k%%d" %% i, "port": i} for i in range(%d)]}`, items),
		writeTemplate(dir, inputHead+settingsHead+"{{#each items}}\n          {{key}}: !Sub '${AWS::Region}:{{port}}'\n{{/each}}\n")
}

func writeForEach(dir string, items int) (string, error) {
	names := make([]string, items)
	for i := range names {
		names[i] = fmt.Sprint("k", i)
	}
	loop := fmt.Sprintf("          Fn::ForEach::Items: [Item, [%s], {'${Item}': !Sub '${AWS::Region}:${Item}'}]\n", strings.Join(names, ", "))
	return `capabilities = ["CAPABILITY_AUTO_EXPAND"]`, writeTemplate(dir, "Transform: AWS::LanguageExtensions\n"+inputHead+settingsHead+loop)
}

// writeFiles makes source files of about 5 kB, fifty to a folder.
func writeFiles(dir string, files int) (string, error) {
	for i := range files {
		var source strings.Builder
		for line := range 100 {
			fmt.Fprintf(&source, "export const value%d = lookUp(%d, 'entry-%x');\n", line, i, i*line*7919)
		}
		if err := writeFile(filepath.Join(dir, "layer", fmt.Sprint(i/50), fmt.Sprint(i, ".js")), source.String()); err != nil {
			return "", err
		}
	}
	return "", writeTemplate(dir, inputHead+topics(1, 1)+"  Layer:\n    Type: AWS::Lambda::LayerVersion\n    Properties:\n      Content: ./layer\n")
}
