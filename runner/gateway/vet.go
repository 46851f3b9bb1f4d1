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
	items, listed := value.([]any)
	if !listed {
		items = []any{value}
	}
	for _, item := range items {
		tokens, err := a.walk(name, item, inProtocol.within(nil, name))
		if err != nil {
			return err
		}
		a.pieces.add(name, item, tokens)
	}
	return nil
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

// walk vets the value of a member, and returns the most tokens that it can take.
// It removes the marks for the cache, which move from call to call.
func (a *admitted) walk(name string, value any, at place) (tokens int64, err error) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			more, err := a.walk(name, item, at)
			if err != nil {
				return 0, err
			}
			tokens += more
		}
		return tokens + int64(len(name)+len("[]")), nil
	case map[string]any:
		return a.walkObject(name, value, at)
	case string:
		return vetText(name, value, at)
	}
	return int64(1 + len(name) + len(fmt.Sprint(value))), nil
}

func (a *admitted) walkObject(name string, object map[string]any, at place) (int64, error) {
	tokens := int64(objectTokens + len(name))
	if at == inProtocol {
		if err := a.vetObject(object); err != nil {
			return 0, err
		}
		defer delete(object, "cache_control")
		if object["type"] == "tool_reference" { // it stands for a tool's whole definition
			tokens += int64(len(a.members["tools"]))
		}
	}
	for key, member := range object {
		more, err := a.walk(key, member, at.within(object["type"], key))
		if err != nil {
			return 0, err
		}
		if at == inProtocol && key == "data" && object["type"] == "base64" {
			more = mediaTokens(fmt.Sprint(object["media_type"]))
		}
		tokens += more
	}
	return tokens, nil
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
	case kind == nil && object["id"] != nil && object["role"] == nil && object["function"] == nil:
		return errors.New("an `id` alone, which names something that the provider has stored, is not allowed")
	}
	return nil
}

func vetText(name, text string, at place) (tokens int64, err error) {
	switch {
	case at == inSchema && name == "$ref" && !strings.HasPrefix(text, "#"):
		return 0, errors.New("a schema may refer only to its own parts")
	case at == inProtocol && strings.HasSuffix(strings.ToLower(name), "url"):
		mediaType, inline := strings.CutPrefix(text, "data:")
		if !inline {
			return 0, fmt.Errorf("%.80q must be a `data:` URL: the provider may fetch nothing", name)
		}
		return max(mediaTokens(mediaType), unscaledTokens(text)), nil
	}
	return int64(1 + len(name) + len(text)), nil
}
