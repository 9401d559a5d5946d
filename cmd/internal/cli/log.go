package cli

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
)

// logHandler shows warnings as the view's own, and the whole log if KLOI_LOG asks for it.
func (s *session) logHandler() slog.Handler {
	level := slog.LevelWarn
	if text := strings.TrimSpace(s.getenv("KLOI_LOG")); text != "" && level.UnmarshalText([]byte(text)) != nil {
		s.view.Warn(fmt.Sprintf("KLOI_LOG=%s is ignored; choose from debug, info, warn and error", text))
	}
	if level >= slog.LevelWarn {
		return warnings{level: level, warn: s.view.Warn}
	}
	return slog.NewTextHandler(s.view.Log(), &slog.HandlerOptions{
		Level: level,
		// Before the handler quotes it, which could change how a secret is spelt.
		ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
			if kind := attr.Value.Kind(); kind == slog.KindString || kind == slog.KindAny {
				return slog.String(attr.Key, s.redact(attr.Value.String()))
			}
			return attr
		},
	})
}

// warnings is a log handler that writes sentences for people.
type warnings struct {
	level slog.Level
	warn  func(string)
	attrs []slog.Attr
}

func (w warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= w.level }

func (w warnings) Handle(_ context.Context, record slog.Record) error {
	record = record.Clone()
	record.AddAttrs(w.attrs...)
	text := record.Message
	for attr := range record.Attrs {
		text += fmt.Sprintf("; %s: %s", attr.Key, attr.Value.Resolve())
	}
	w.warn(text)
	return nil
}

func (w warnings) WithAttrs(attrs []slog.Attr) slog.Handler {
	w.attrs = slices.Concat(w.attrs, attrs)
	return w
}

func (w warnings) WithGroup(string) slog.Handler { return w }
