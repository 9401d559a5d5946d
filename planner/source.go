package planner

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/kloi/kloi/planner/artifact"
	"github.com/kloi/kloi/providers"
	"github.com/kloi/kloi/providers/template"
)

// bucketToCome stands in a plan for a bucket that an apply has yet to make.
// A template that holds it is only compared, never sent.
const bucketToCome = "known-after-apply"

// source is a stack's template, ready to be sent.
type source struct {
	name     string
	template *template.Template
	// url is set for a template that is already in S3.
	url string
	// objects are its local artifacts, and nested its local children by URL.
	objects []artifact.Object
	nested  map[string]string
}

// Rendered returns a stack's template as the config gives it, reading it from
// S3 if that is where it is.
func (p *Planner) Rendered(ctx context.Context, id string) (string, error) {
	n := p.nodes[id]
	rendered, err := n.def.Template()
	if err != nil || rendered.URL == "" {
		return rendered.Text, err
	}
	text, err := p.remoteText(ctx, n, rendered.URL)
	if errors.Is(err, errOffline) && n.record.Deployment != nil {
		return n.record.Deployment.Template, nil
	} else if err != nil {
		return "", fmt.Errorf("%s: the template of %s cannot be read: %w", n.def.Position, id, err)
	}
	return text, nil
}

func (p *Planner) remoteText(ctx context.Context, n *node, address string) (string, error) {
	var reader TemplateReader = n.reader
	if p.Templates != nil {
		reader = p.Templates(n.target)
	}
	return n.reads.get(address, func() (string, error) {
		raw, err := reader.RemoteTemplate(ctx, address)
		if err != nil {
			return "", err
		}
		return template.Decode(raw)
	})
}

// loadSource renders, parses and splices the template. It uploads nothing.
func (d *draft) loadSource(ctx context.Context) error {
	text, err := d.p.Rendered(ctx, d.n.id)
	if err != nil {
		return err
	}
	rendered, _ := d.n.def.Template() // Rendered has reported its error
	d.source = source{name: rendered.Name, url: rendered.URL}
	if d.template, err = d.p.parse(text); err != nil {
		if strings.Contains(strings.ReplaceAll(text, "{{resolve:", ""), "{{") {
			err = fmt.Errorf("%w; it has {{...}} tags, which are rendered only if the stack has values", err)
		}
		return d.templateError(err)
	}
	if rendered.URL != "" {
		return nil
	}
	bundle, err := d.p.shared.packer.Scan(d.template, rendered.Dir)
	if err != nil || bundle == nil {
		return d.templateError(err)
	}
	bucket, address, err := d.bucket(ctx, "its template names local files")
	if err != nil {
		return err
	}
	spliced, err := bundle.Splice(bucket, func(key string) string { return address + key })
	if err == nil {
		d.objects, d.nested = spliced.Objects, spliced.Nested
		d.template, err = d.p.parse(spliced.Text)
	}
	return d.templateError(err)
}

// bucket returns the stack's bucket, and the address that its keys follow.
func (d *draft) bucket(ctx context.Context, because string) (name, address string, err error) {
	if d.n.def.Bucket == nil || len(*d.n.def.Bucket) == 0 {
		return "", "", d.configError(`%s, so it must go through S3; set bucket = "NAME" on the stack`, because)
	}
	value, err := d.plainText(ctx, "bucket", *d.n.def.Bucket)
	name, known := value.Text()
	if err != nil || !known {
		return bucketToCome, "https://" + bucketToCome + ".s3.amazonaws.com/", err
	}
	address, err = d.n.reads.get(bucketLookup(name), func() (string, error) { return d.n.reader.ObjectURL(ctx, name, "") })
	d.plan.Work.Bucket, d.lookups[bucketLookup(name)] = name, address
	return name, address, err
}

// deliver decides how the template reaches AWS.
func (d *draft) deliver(ctx context.Context) (providers.TemplateSource, error) {
	text := d.template.Text
	d.plan.Work.Objects = d.objects
	if address, err := url.Parse(d.url); err == nil && address.Scheme == "s3" {
		https, err := d.n.reader.ObjectURL(ctx, address.Host, strings.TrimPrefix(address.Path, "/"))
		if address.RawQuery != "" { // the version that was planned
			https += "?" + address.RawQuery
		}
		return providers.TemplateSource{URL: https}, err
	}
	if d.url != "" {
		return providers.TemplateSource{URL: d.url}, nil
	}
	if len(text) <= template.MaxInlineBytes {
		return providers.TemplateSource{Body: text}, nil
	}
	_, address, err := d.bucket(ctx, fmt.Sprintf("its template is %s bytes and the inline limit is %s",
		humanize.Comma(int64(len(text))), humanize.Comma(template.MaxInlineBytes)))
	object := artifact.TemplateObject(text)
	d.plan.Work.Objects = append(slices.Clone(d.objects), object)
	return providers.TemplateSource{URL: address + object.Key}, err
}

// child returns the template that a nested stack is to run.
func (d *draft) child(ctx context.Context, path string, address template.Value) (*template.Template, error) {
	location, known := address.Text()
	if !known || address.Secret() {
		return nil, errors.New("its TemplateURL is not known yet")
	}
	text, local := d.nested[location]
	if !local {
		var err error
		if text, err = d.p.remoteText(ctx, d.n, location); errors.Is(err, errOffline) && d.deployed != nil {
			return d.p.deployedChild(ctx, d.n, d.live, d.deployed, path)
		} else if err != nil {
			return nil, err
		}
	}
	d.children[path] = text
	return d.p.parse(text)
}

// checkChildren warns of a nested template that a create will stumble over.
// For an update, that is among the reasons.
func (d *draft) checkChildren() {
	walk(d.evaluated, func(e *template.Evaluated) {
		for _, resource := range e.Resources {
			if _, faulty := errors.AsType[*template.Error](resource.ChildErr); faulty && d.deployed == nil {
				d.plan.foresee(false, "nested stack %s: %v", resource.ID, resource.ChildErr)
			}
		}
	})
}

// checkRepeats refuses a key written twice, of which AWS would silently keep
// the last, unless the stack already lives with it.
func (d *draft) checkRepeats() error {
	var errs []error
	for _, repeat := range d.template.Repeats {
		if d.deployed != nil && d.deployed.template != nil &&
			slices.ContainsFunc(d.deployed.template.Repeats, func(r template.Repeat) bool { return r.Path == repeat.Path }) {
			continue
		}
		lines := make([]string, len(repeat.Lines))
		for i, line := range repeat.Lines {
			lines[i] = strconv.Itoa(line)
		}
		errs = append(errs, d.templateError(fmt.Errorf("%s is written at lines %s, and AWS would keep only the last; "+
			"give each its own name (`kloi show %s` prints the rendered text)", repeat.Path, strings.Join(lines, " and "), d.n.id)))
	}
	return errors.Join(errs...)
}

func (d *draft) templateError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("stack %s: %s: %w", d.n.id, d.name, err)
}

func (d *draft) configError(format string, args ...any) error {
	return fmt.Errorf("%s: stack %s: %w", d.n.def.Position, d.n.id, fmt.Errorf(format, args...))
}
