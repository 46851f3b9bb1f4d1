package gateway

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	maxNesting = 100
	maxValues  = 500_000
)

// place is how a provider reads a part of a call.
type place int

const (
	inProtocol place = iota
	inSchema         // only a reference means anything to it
	inData           // nothing does
)

// within returns the place of a member of an object of that type.
func (p place) within(objectType any, member string) place {
	switch {
	case p != inProtocol:
		return p
	case slices.Contains([]string{"input_schema", "output_schema", "parameters", "schema"}, member):
		return inSchema
	case slices.Contains([]string{"arguments", "input_examples", "metadata"}, member), member == "input" && objectType == "tool_use":
		return inData
	}
	return inProtocol
}

// vet refuses a member of a call that would have the provider run a tool, fetch something or
// charge more than the price, and adds its pieces to the prompt's.
func (a *admitted) vet(name string, raw json.RawMessage) error {
	tokens := json.NewDecoder(bytes.NewReader(raw))
	tokens.UseNumber()
	room := maxValues
	value, err := decodeStrictly(tokens, 0, &room)
	if err != nil {
		return err
	}
	return a.walk(name, value, inProtocol.within(nil, name))
}

// decodeStrictly refuses an object that repeats a name, as the provider might heed the value that was not vetted.
func decodeStrictly(tokens *json.Decoder, depth int, room *int) (any, error) {
	if *room--; depth > maxNesting || *room < 0 {
		return nil, errors.New("it has too many values, or nests them too deep")
	}
	token, err := tokens.Token()
	if _, opens := token.(json.Delim); err != nil || !opens {
		return token, err
	}
	list, object := []any{}, map[string]any{}
	for tokens.More() {
		var name json.Token
		if token == json.Delim('{') {
			if name, err = tokens.Token(); err != nil {
				return nil, err
			}
		}
		value, err := decodeStrictly(tokens, depth+1, room)
		if err != nil {
			return nil, err
		}
		key, named := name.(string)
		if _, repeated := object[key]; repeated {
			return nil, fmt.Errorf("an object has %.80q twice", key)
		}
		if named {
			object[key] = value
		} else {
			list = append(list, value)
		}
	}
	if _, err = tokens.Token(); token == json.Delim('{') {
		return object, err
	}
	return list, err
}

// walk visits the value of a member.
func (a *admitted) walk(name string, value any, at place) error {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			if err := a.walk(name, item, at); err != nil {
				return err
			}
		}
	case map[string]any:
		a.pieces.add(name, "", objectTokens)
		if at == inProtocol {
			if err := a.vetObject(value); err != nil {
				return err
			}
		}
		for key, member := range value {
			if text, ok := member.(string); ok && at == inProtocol && key == "data" && value["type"] == "base64" {
				a.pieces.add(key, text, mediaTokens(fmt.Sprint(value["media_type"])))
			} else if err := a.walk(key, member, at.within(value["type"], key)); err != nil {
				return err
			}
		}
	case string:
		return a.vetText(name, value, at)
	default:
		text := fmt.Sprint(value)
		a.pieces.add(name, text, int64(len(name)+len(text)))
	}
	return nil
}

func (a *admitted) vetObject(object map[string]any) error {
	kind, typed := object["type"]
	name, _ := kind.(string)
	switch {
	case typed && kind != nil && !slices.Contains(a.route.types, name):
		return fmt.Errorf("the type %.80q is not allowed: the provider may run no tool of its own, and fetch nothing", fmt.Sprint(kind))
	case name == "tool_search" && object["execution"] != "client":
		return errors.New("`tool_search` must run in the client")
	case name == "ephemeral" && object["ttl"] != nil && object["ttl"] != "5m":
		return errors.New("a cache's `ttl` must be `5m`, as a longer one costs more")
	case object["file_id"] != nil:
		return errors.New("`file_id` is not allowed")
	}
	return nil
}

func (a *admitted) vetText(name, text string, at place) error {
	tokens := int64(len(name) + len(text))
	switch {
	case at == inSchema && name == "$ref" && !strings.HasPrefix(text, "#"):
		return errors.New("a schema may refer only to its own parts")
	case at == inProtocol && strings.HasSuffix(strings.ToLower(name), "url"):
		mediaType, inline := strings.CutPrefix(text, "data:")
		if !inline {
			return fmt.Errorf("%.80q must be a `data:` URL: the provider may fetch nothing", name)
		}
		tokens = mediaTokens(mediaType)
	}
	a.pieces.add(name, text, tokens)
	return nil
}
