package engine_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	cfn "github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/kloi/kloi/providers/engine"
	"github.com/kloi/kloi/providers/template"
)

func corpusTemplates(t testing.TB) (root string, files []string) {
	if root = os.Getenv("KLOI_TEST_CORPUS"); root == "" {
		t.Skip("KLOI_TEST_CORPUS is not set")
	}
	err := fs.WalkDir(os.DirFS(root), ".", func(file string, _ fs.DirEntry, err error) error {
		if slices.Contains([]string{".yaml", ".yml", ".json", ".template"}, filepath.Ext(file)) {
			files = append(files, file)
		}
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatal("no templates in ", root, err)
	}
	return root, files
}

// requiredParameters finds a value that passes for each parameter with no usable default.
func requiredParameters(t testing.TB, parsed *template.Template) (pairs []string) {
	for _, p := range parsed.Parameters {
		// Two solutions refuse their own defaults, which switch off what the rest needs.
		if p.Name == "CreateVPCFlowLogsToS3" || p.Name == "CreateADConnectorDomainMembersSG" {
			yes := "Yes"
			if p.Check(yes) != nil {
				yes = "true" // as YAML reads it unquoted
			}
			pairs = append(pairs, p.Name+"="+yes)
			continue
		}
		if p.Default != nil && p.Check(*p.Default) == nil {
			continue
		}
		candidates := []string{"example1", "1", "Example-Pass1", "10.0.0.0/16", "a@example.com", "example.com", "10.0.0.1", "vpc-0123456789abcdef0", ""}
		if strings.Contains(p.Type, "List") {
			candidates = slices.Insert(candidates, 0, "a,b,c")
		}
		if strings.HasSuffix(p.Name, "Policy") {
			candidates = slices.Insert(candidates, 0, "Retain")
		}
		if allowed := parsed.Root.Get("Parameters").Get(p.Name).Get("AllowedValues"); allowed != nil {
			candidates = []string{allowed.Items[0].Text}
		}
		at := slices.IndexFunc(candidates, func(value string) bool { return p.Check(value) == nil })
		if at < 0 {
			t.Fatalf("no value fits %s", p.Name)
		}
		pairs = append(pairs, p.Name+"="+candidates[at])
	}
	return pairs
}

// supply makes what a template needs from outside: exports, SSM values and nested templates.
func (c *cloud) supply(root, file string, parsed *template.Template, pairs []string) {
	inputs := template.Inputs{Account: "123456789012", Region: c.config.Region, StackName: "s", Parameters: map[string]template.Value{}}
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		inputs.Parameters[key] = template.String(value)
	}
	inputs.Nested = func(id string, url template.Value) (*template.Template, error) {
		address := regexp.MustCompile(`^https://(?:([^/]+)\.s3[^/]*|s3[^/]*/([^/]+))/(.*)`).FindStringSubmatch(url.String())
		bucket, key := address[1]+address[2], address[3]
		text, err := os.ReadFile(filepath.Join(root, filepath.Dir(file), key))
		if err != nil {
			text, err = os.ReadFile(filepath.Join(root, filepath.Dir(file), filepath.Base(key)))
		}
		if err != nil {
			text = []byte(topic + "\nParameters:\n") // the corpus lacks this child
			for _, given := range parsed.Root.Get("Resources").Get(id).Get("Properties").Get("Parameters").Fields {
				text = append(text, "  "+given.Key+": {Type: String}\n"...)
			}
		}
		_, _ = c.s3().CreateBucket(c.t.Context(), &s3.CreateBucketInput{Bucket: &bucket})
		must(c.s3().PutObject(c.t.Context(), &s3.PutObjectInput{Bucket: &bucket, Key: &key, Body: strings.NewReader(string(text))}))
		return template.Parse(string(text))
	}
	exports := topic + "\nOutputs:\n  None: {Value: none}\n"
	evaluated, err := parsed.Evaluate(inputs)
	c.ok(err)
	for i, symbol := range evaluated.Symbols() {
		name, _, _ := strings.Cut(symbol.Name, ":")
		switch symbol.Kind {
		case template.ImportSymbol:
			exports += "  O" + strings.Repeat("x", i) + ": {Value: 'a,b,c', Export: {Name: '" + symbol.Name + "'}}\n"
		case template.SSMSymbol:
			must(ssm.NewFromConfig(c.config).PutParameter(c.t.Context(), &ssm.PutParameterInput{Name: &name, Value: new("value"), Overwrite: new(true)}))
		}
	}
	c.create("exports", exports, "CREATE_COMPLETE")
}

func TestCorpusCreatesSettlesAndDeletes(t *testing.T) {
	root, files := corpusTemplates(t)
	for _, file := range files {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			text := must(template.Decode(must(os.ReadFile(filepath.Join(root, file)))))
			parsed := must(template.Parse(text))
			if slices.ContainsFunc(parsed.Macros(), func(name string) bool { return !strings.HasPrefix(name, "AWS::") }) {
				t.Skip("uses a custom macro")
			}
			// Only a template that waits needs stand-ins, for its signals.
			c := newCloud(t, engine.Options{StandIns: strings.Contains(text, "CreationPolicy") || strings.Contains(text, "::WaitCondition") || strings.Contains(text, "TemplateURL")})
			c = c.as("test", "test", "us-east-1")
			pairs := requiredParameters(t, parsed)
			c.supply(root, file, parsed, pairs)
			url := c.upload("template", text)
			_, err := c.CreateStack(t.Context(), &cfn.CreateStackInput{StackName: new("s"), TemplateURL: &url, Parameters: parameters(pairs...), Capabilities: allCapabilities()})
			if strings.Contains(text, "StackIdMap01") {
				c.invalid(err, "Unable to get mapping") // a linter's fixture, keyed by a stack id that no stack can have
				return
			}
			c.ok(err)
			c.ends("s", "CREATE_COMPLETE")
			again := must(c.CreateChangeSet(t.Context(), &cfn.CreateChangeSetInput{
				StackName: new("s"), ChangeSetName: new("again"), TemplateURL: &url, Parameters: parameters(pairs...), Capabilities: allCapabilities(), IncludeNestedStacks: new(true),
			}))
			set := c.changeSet(again.Id)
			c.equal(listChanges(set), "")
			c.contains(*set.StatusReason, "didn't contain changes")
			c.equal(strings.Contains(strings.Join(c.engine.StandIns(), "\n"), "cannot be reached"), false)
			c.remove("s", "DELETE_COMPLETE")
			c.remove("exports", "DELETE_COMPLETE")
		})
	}
}
