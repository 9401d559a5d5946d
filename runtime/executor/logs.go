package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/kloi/kloi/planner"
	"github.com/kloi/kloi/providers"
)

const (
	// CloudWatch takes a moment to show what a function has just written.
	logAttempts = 4
	logPause    = time.Second
)

// logReader prints what the functions behind custom resources logged during one
// operation. Nothing that goes wrong here fails the stack.
type logReader struct {
	j   *job
	now *planner.Stack
	// groups holds log groups by resource. Those of a deployed stack are found
	// before the operation, which may delete the functions.
	groups map[string]string
}

func (j *job) findLogs(ctx context.Context, now *planner.Stack) logReader {
	reader := logReader{j, now, map[string]string{}}
	if now.Work.Live != nil && !j.Simulated {
		for _, resource := range now.Work.LogsOf {
			reader.groups[resource], _ = j.Planner.LogGroup(ctx, now.ID, resource) // emit tries again, and reports
		}
	}
	return reader
}

func (r logReader) emit(ctx context.Context, outcome providers.Outcome, began time.Time) {
	if r.j.Simulated {
		return
	}
	for _, resource := range r.now.Work.LogsOf {
		group, err := r.j.Planner.LogGroup(ctx, r.now.ID, resource)
		if group = cmp.Or(group, r.groups[resource]); group != "" {
			err = r.emitGroup(ctx, resource, providers.LogQuery{Group: group, Since: cmp.Or(outcome.Began, began)})
		}
		if err != nil {
			r.j.note(fmt.Sprintf("the logs of %s could not be read: %v", resource, err))
		}
	}
}

func (r logReader) emitGroup(ctx context.Context, resource string, query providers.LogQuery) error {
	var lines []providers.LogLine
	var err error
	for attempt := 1; ; attempt++ {
		lines, err = r.j.provider.Logs(ctx, query)
		if len(lines) > 0 || attempt == logAttempts || !r.touches(resource) || err != nil && !errors.Is(err, providers.ErrNotFound) {
			break
		}
		if err := providers.Sleep(ctx, logPause); err != nil {
			return err
		}
	}
	for _, line := range lines {
		for text := range strings.Lines(r.j.redact(line.Message)) {
			r.j.emit(Line{r.now.ID, resource, strings.TrimRight(text, "\r\n")})
		}
	}
	return err
}

// touches reports whether the operation was to call the resource's function.
func (r logReader) touches(resource string) bool {
	for _, change := range r.now.Resources {
		if change.ID == resource {
			return true
		}
	}
	return false
}
