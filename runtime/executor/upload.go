package executor

import (
	"context"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/kloi/kloi/planner"
	"github.com/kloi/kloi/planner/artifact"
)

const (
	uploadsAtOnce = 8
	// progressSteps is how many Uploading events an object gets at most.
	progressSteps = 20
)

// upload stores the stack's objects, side by side.
func (j *job) upload(ctx context.Context, now *planner.Stack) error {
	var group errgroup.Group // one failure cancels no other upload, which another stack may share
	group.SetLimit(uploadsAtOnce)
	for _, object := range now.Work.Objects {
		group.Go(func() error {
			// Stacks that share an object wait for one upload of it.
			_, err, _ := j.uploads.Do(now.Work.Bucket+"/"+object.Key, func() (any, error) { return nil, j.put(ctx, now, object) })
			if err != nil {
				return fmt.Errorf("%s was not uploaded to the bucket %s: %w", object.Source, now.Work.Bucket, err)
			}
			return nil
		})
	}
	return group.Wait()
}

func (j *job) put(ctx context.Context, now *planner.Stack, object artifact.Object) error {
	var size int64
	report := func(sent int64) { j.emit(Uploading{now.ID, object.Source, sent, size}) }
	uploaded, err := j.provider.Upload(ctx, now.Work.Bucket, object.Key, func() (io.ReadSeekCloser, error) {
		body, err := object.Open()
		if err != nil {
			return nil, err
		}
		if size, err = body.Seek(0, io.SeekEnd); err == nil {
			_, err = body.Seek(0, io.SeekStart)
		}
		if err != nil {
			body.Close()
			return nil, err
		}
		return &meter{ReadSeekCloser: body, size: size, report: report}, nil
	})
	if uploaded && err == nil {
		report(size)
	}
	return err
}

// meter reports how far a body has been read, short of its end.
type meter struct {
	io.ReadSeekCloser
	at, size int64
	report   func(sent int64)
}

func (m *meter) Read(buffer []byte) (int, error) {
	count, err := m.ReadSeekCloser.Read(buffer)
	step := max(m.size/progressSteps, 1<<20)
	before := m.at
	if m.at += int64(count); m.at/step != before/step && m.at < m.size {
		m.report(m.at)
	}
	return count, err
}

func (m *meter) Seek(offset int64, whence int) (at int64, err error) {
	m.at, err = m.ReadSeekCloser.Seek(offset, whence)
	return m.at, err
}
