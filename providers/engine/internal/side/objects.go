package side

import (
	"bytes"
	"crypto/md5"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"strconv"
	"strings"
	"time"

	"github.com/kloi/kloi/providers/engine/internal/store"
	"github.com/kloi/kloi/providers/engine/internal/wire"
)

const maxKeyBytes = 1024

type object struct {
	ETag     string
	Size     int
	Modified time.Time
}

func (s Services) object(bucket, key string) (found object, ok bool) {
	ok = s.Tx.Get(store.Key("object", bucket, key), &found)
	return found, ok
}

// Content returns an object's bytes, or nil if there is no such object.
func (s Services) Content(bucket, key string) []byte {
	return s.Tx.Bytes(store.Key("content", bucket, key))
}

func (s Services) removeObject(bucket, key string) {
	s.Tx.Delete(store.Key("object", bucket, key))
	s.Tx.Delete(store.Key("content", bucket, key))
}

func noSuchKey() error {
	return wire.Errorf(http.StatusNotFound, "NoSuchKey", "The specified key does not exist.")
}

func preconditionFailed() error {
	return wire.Errorf(http.StatusPreconditionFailed, "PreconditionFailed", "At least one of the pre-conditions you specified did not hold")
}

func (o object) matches(etag string) bool {
	return etag == "*" || strings.Trim(etag, `"`) == strings.Trim(o.ETag, `"`)
}

// target finds the object that a call names, and applies If-Match.
func (s Services) target(c *wire.Call) (found object, exists bool, err error) {
	if _, err := s.reach(c); err != nil {
		return found, false, err
	}
	found, exists = s.object(address(c))
	switch match := c.Request.Header.Get("If-Match"); {
	case match != "" && !exists:
		err = noSuchKey()
	case match != "" && !found.matches(match):
		err = preconditionFailed()
	}
	return found, exists, err
}

func (s Services) putObject(c *wire.Call) (any, error) {
	bucket, key := address(c)
	header := c.Request.Header
	match, noneMatch := header.Get("If-Match"), header.Get("If-None-Match")
	if match == "*" || noneMatch != "" && (noneMatch != "*" || match != "") {
		return nil, wire.Errorf(http.StatusNotImplemented, "NotImplemented", "A header you provided implies functionality that is not implemented")
	}
	if len(key) > maxKeyBytes {
		return nil, wire.Errorf(http.StatusBadRequest, "KeyTooLongError", "Your key is too long")
	}
	_, exists, err := s.target(c)
	if err != nil {
		return nil, err
	} else if exists && noneMatch != "" {
		return nil, preconditionFailed()
	}
	content := c.Body
	if strings.HasPrefix(header.Get("X-Amz-Content-Sha256"), "STREAMING-") {
		if content, err = io.ReadAll(httputil.NewChunkedReader(bytes.NewReader(content))); err != nil {
			return nil, wire.Errorf(http.StatusBadRequest, "IncompleteBody", "The request's chunks are not well-formed.")
		}
	}
	stored := object{fmt.Sprintf(`"%x"`, md5.Sum(content)), len(content), s.Now}
	s.Tx.Put(store.Key("object", bucket, key), stored)
	s.Tx.PutBytes(store.Key("content", bucket, key), content)
	return wire.Raw{Header: http.Header{"Etag": {stored.ETag}}}, nil
}

func (s Services) getObject(c *wire.Call) (any, error) {
	found, exists, err := s.target(c)
	if err != nil {
		return nil, err
	} else if !exists {
		return nil, noSuchKey()
	}
	reply := wire.Raw{Header: http.Header{
		"Etag": {found.ETag}, "Last-Modified": {found.Modified.Format(http.TimeFormat)}, "Content-Type": {"binary/octet-stream"},
	}}
	switch {
	case found.matches(c.Request.Header.Get("If-None-Match")):
		reply.Status = http.StatusNotModified
	case c.Request.Method == http.MethodHead:
		reply.Header.Set("Content-Length", strconv.Itoa(found.Size))
	case c.Request.Header.Get("Range") != "":
		return nil, wire.Errorf(http.StatusNotImplemented, "NotImplemented", "The engine does not serve ranges of an object.")
	default:
		reply.Body = s.Content(address(c))
	}
	return reply, nil
}

func (s Services) deleteObject(c *wire.Call) (any, error) {
	if _, _, err := s.target(c); err != nil {
		return nil, err
	}
	s.removeObject(address(c))
	return wire.Raw{Status: http.StatusNoContent}, nil
}
