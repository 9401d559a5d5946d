package wire

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"reflect"
	"strings"
	"time"
)

// writeElement writes a value of a Query reply. A list is its members, and a nil list, a nil
// pointer and a zero time are left out. encoding/xml takes about twice as long.
func writeElement(out *bytes.Buffer, name string, v reflect.Value) {
	kind := v.Kind()
	if (kind == reflect.Slice || kind == reflect.Pointer || v.Type() == reflect.TypeFor[Time]()) && v.IsZero() {
		return
	}
	out.WriteString("<")
	out.WriteString(name)
	out.WriteString(">")
	switch v = reflect.Indirect(v); {
	case v.Type() == reflect.TypeFor[Time]():
		out.Write(time.Time(v.Interface().(Time)).UTC().AppendFormat(out.AvailableBuffer(), timeLayout))
	case v.Kind() == reflect.Struct:
		writeFields(out, v)
	case kind == reflect.Slice:
		for i := range v.Len() {
			writeElement(out, "member", v.Index(i))
		}
	case v.Kind() != reflect.String:
		fmt.Fprint(out, v)
	case strings.ContainsFunc(v.String(), func(r rune) bool { return r < ' ' || r > '~' || r == '<' || r == '>' || r == '&' }):
		_ = xml.EscapeText(out, []byte(v.String())) // a buffer takes every write
	default:
		out.WriteString(v.String())
	}
	out.WriteString("</")
	out.WriteString(name)
	out.WriteString(">")
}

// writeFields reads the tag `xml:"Name,omitempty"` as encoding/xml does.
func writeFields(out *bytes.Buffer, v reflect.Value) {
	for field, value := range v.Fields() {
		name, option, _ := strings.Cut(field.Tag.Get("xml"), ",")
		if field.Anonymous {
			writeFields(out, value)
		} else if option != "omitempty" || !value.IsZero() {
			writeElement(out, cmp.Or(name, field.Name), value)
		}
	}
}
