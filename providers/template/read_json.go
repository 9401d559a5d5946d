package template

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

const jsonSpace = " \t\r\n"

// jsonTokens reads tokens and keeps their positions.
type jsonTokens struct {
	*json.Decoder
	text                 string
	offset, line, column int
}

func (t *jsonTokens) moveTo(offset int) {
	for _, char := range t.text[t.offset:offset] {
		if t.column++; char == '\n' {
			t.line, t.column = t.line+1, 1
		}
	}
	t.offset = offset
}

func (t *jsonTokens) next() (json.Token, error) {
	t.moveTo(len(t.text) - len(strings.TrimLeft(t.text[t.InputOffset():], jsonSpace+",:")))
	return t.Token()
}

// readJSON does not go through the YAML library, which misreads some valid JSON.
func (r *reader) readJSON(text string) (*Node, error) {
	tokens := &jsonTokens{Decoder: json.NewDecoder(strings.NewReader(text)), text: text, line: 1, column: 1}
	if fault, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); ok {
		tokens.moveTo(max(0, int(fault.Offset)-1))
		return nil, malformed("JSON", tokens.line, tokens.column, fault.Error())
	}
	tokens.UseNumber()
	return r.fromJSON(tokens)
}

func (r *reader) fromJSON(tokens *jsonTokens) (*Node, error) {
	token, err := tokens.next()
	if err != nil {
		return nil, err
	}
	node, err := r.start(tokens.line, tokens.column)
	if err != nil {
		return nil, err
	}
	switch token := token.(type) {
	case string:
		node.Kind, node.Text = ScalarNode, token
	case json.Number, bool:
		node.Kind, node.Text, node.bare = ScalarNode, fmt.Sprint(token), true
	case json.Delim:
		if node.Kind = ListNode; token == '{' {
			node.Kind = MapNode
		}
		for tokens.More() {
			if err := r.jsonMember(tokens, node); err != nil {
				return nil, err
			}
		}
		node.Fields = r.dropRepeats(node.Fields)
		_, err = tokens.next()
	}
	return node, err
}

func (r *reader) jsonMember(tokens *jsonTokens, parent *Node) error {
	read := func() (*Node, error) { return r.fromJSON(tokens) }
	if parent.Kind == ListNode {
		item, err := r.child(strconv.Itoa(len(parent.Items)), read)
		parent.Items = append(parent.Items, item)
		return err
	}
	token, err := tokens.next()
	if err != nil {
		return err
	}
	field := NodeField{Line: tokens.line}
	field.Key, _ = token.(string)
	field.Value, err = r.child(field.Key, read)
	parent.Fields = append(parent.Fields, field)
	return err
}
