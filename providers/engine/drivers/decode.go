package drivers

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kloi/kloi/providers/engine"
	"github.com/kloi/kloi/providers/template"
)

// document is a JSON policy, which a template gives as a map or as text.
type document string

// text states the current policy language for a document that names none, since
// some clouds insist on it. The languages differ only in what "${" means.
func (d document) text() *string {
	var top struct{ Version, Statement json.RawMessage }
	if json.Unmarshal([]byte(d), &top) == nil && top.Version == nil && top.Statement != nil && !strings.Contains(string(d), "${") {
		return new(strings.Replace(string(d), "{", `{"Version":"2012-10-17",`, 1))
	}
	return new(string(d))
}

// userData is base64. It is checked while decoding, so that bad data stops no instance.
type userData string

func (u userData) bytes() ([]byte, error) { return base64.StdEncoding.DecodeString(string(u)) }

// decode fills a struct's exported fields from the properties of the same names.
// It refuses every other property, and the lack of one tagged `cfn:"required"`.
// Values that are not known yet are passed over. No error quotes a value, which
// could be secret.
func decode[P any](resourceType string, properties template.Value) (P, error) {
	var p P
	var d decoder
	d.fields(reflect.ValueOf(&p).Elem(), properties, "")
	if len(d.faults) > 0 {
		return p, errors.New(resourceType + ": " + strings.Join(d.faults, "; "))
	}
	return p, nil
}

type decoder struct{ faults []string }

func (d *decoder) expect(ok bool, path, form string) {
	if !ok {
		d.faults = append(d.faults, fmt.Sprintf("%s must be %s", cmp.Or(path, "Properties"), form))
	}
}

// propertyFields includes those of embedded structs.
func propertyFields(t reflect.Type) []reflect.StructField {
	return slices.DeleteFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return !f.IsExported() || f.Anonymous })
}

func (d *decoder) fields(target reflect.Value, value template.Value, path string) {
	_, isText := value.Text()
	_, isList := value.Items()
	if isText || isList {
		d.expect(false, path, "a map")
		return
	}
	if !value.Absent() && !value.Known() && len(value.Keys()) == 0 {
		return
	}
	if path != "" {
		path += "."
	}
	var supported []string
	for _, field := range propertyFields(target.Type()) {
		supported = append(supported, field.Name)
		// Templates pass an empty parameter to mean "not set".
		if text, isText := value.Get(field.Name).Text(); value.Get(field.Name).Absent() || isText && text == "" {
			d.expect(field.Tag.Get("cfn") != "required", path+field.Name, "given")
		} else {
			d.value(target.FieldByIndex(field.Index), value.Get(field.Name), path+field.Name)
		}
	}
	var refused []string
	for _, key := range value.Keys() {
		if !slices.Contains(supported, key) && !value.Get(key).Absent() {
			refused = append(refused, path+key)
		}
	}
	if len(refused) > 0 {
		slices.Sort(supported)
		d.faults = append(d.faults, fmt.Sprintf("the driver does not support %s (it supports %s)", strings.Join(refused, ", "), strings.Join(supported, ", ")))
	}
}

func (d *decoder) value(target reflect.Value, value template.Value, path string) {
	switch target.Kind() {
	case reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		d.value(target.Elem(), value, path)
	case reflect.Struct:
		d.fields(target, value, path)
	case reflect.Slice:
		items, isList := value.Items()
		d.expect(isList || !value.Known() && len(value.Keys()) == 0, path, "a list")
		for i, item := range items {
			if !item.Absent() {
				target.Set(reflect.Append(target, reflect.Zero(target.Type().Elem())))
				d.value(target.Index(target.Len()-1), item, fmt.Sprintf("%s[%d]", path, i))
			}
		}
	default:
		if value.Known() {
			d.scalar(target, value, path)
		}
	}
}

func (d *decoder) scalar(target reflect.Value, value template.Value, path string) {
	text, isText := value.Text()
	if !isText && target.Type() == reflect.TypeFor[document]() {
		data, err := value.RevealJSON()
		text, isText = string(data), err == nil
	}
	switch {
	case target.Type() == reflect.TypeFor[userData]():
		d.expect(isText && errOf(userData(text).bytes()) == nil, path, "base64, as Fn::Base64 gives")
		target.SetString(text)
	case target.Type() == reflect.TypeFor[time.Duration]():
		duration, ok := engine.ParseDuration(text)
		d.expect(ok && duration <= time.Hour, path, "a duration of at most an hour, such as PT5M")
		target.SetInt(int64(duration))
	case target.Kind() == reflect.String:
		d.expect(isText, path, "text")
		target.SetString(text)
	case target.Kind() == reflect.Bool:
		d.expect(strings.EqualFold(text, "true") || strings.EqualFold(text, "false"), path, "true or false")
		target.SetBool(strings.EqualFold(text, "true"))
	case target.CanInt():
		number, err := strconv.ParseInt(text, 10, target.Type().Bits())
		d.expect(err == nil, path, "a whole number")
		target.SetInt(number)
	default:
		number, err := strconv.ParseFloat(text, 64)
		d.expect(err == nil, path, "a number")
		target.SetFloat(number)
	}
}
