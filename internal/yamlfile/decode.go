package yamlfile

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
)

// Size is a number of bytes, written with its unit: 8GiB.
type Size int64

// Decode stores the node in what out points to, and leaves alone whatever the
// file does not mention. It fills structs by their yaml tags, maps, slices,
// pointers, strings, whole numbers, time.Duration (1h30m), Size, and float64,
// which is an amount of US dollars ($2.50 or 2.5). No number may be negative.
func (n *Node) Decode(out any) error {
	return n.decode(reflect.ValueOf(out).Elem())
}

func (n *Node) decode(to reflect.Value) error {
	switch to.Kind() {
	case reflect.Pointer:
		to.Set(reflect.New(to.Type().Elem()))
		return n.decode(to.Elem())
	case reflect.Slice:
		return n.decodeList(to)
	case reflect.Struct, reflect.Map:
		if n.kind != mapping && n.kind != null {
			return n.Fault("must hold `key: value` pairs.").Then("Write one pair a line, with a space after each colon.")
		}
		if to.Kind() == reflect.Map {
			return n.decodeMap(to)
		}
		return n.decodeStruct(to)
	default:
		return n.decodeScalar(to)
	}
}

func (n *Node) decodeList(to reflect.Value) error {
	if n.kind != list && n.kind != null {
		return n.Fault("must be a list.").Then("Write it as `[\"one\", \"two\"]`, or one item a line after `- `.")
	}
	to.SetZero()
	to.Grow(len(n.children))
	to.SetLen(len(n.children))
	for i, child := range n.children {
		if err := child.decode(to.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func (n *Node) decodeMap(to reflect.Value) error {
	for _, child := range n.children {
		value := reflect.New(to.Type().Elem()).Elem()
		if err := child.decode(value); err != nil {
			return err
		}
		if to.IsNil() {
			to.Set(reflect.MakeMap(to.Type()))
		}
		to.SetMapIndex(reflect.ValueOf(child.key), value)
	}
	return nil
}

func (n *Node) decodeStruct(to reflect.Value) error {
	var keys []string
	fields := map[string]reflect.Value{}
	for field, value := range to.Fields() {
		if key := field.Tag.Get("yaml"); key != "" {
			keys = append(keys, key)
			fields[key] = value
		}
	}
	for _, child := range n.children {
		field, known := fields[child.key]
		if !known {
			return child.Unknown(keys)
		}
		if err := child.decode(field); err != nil {
			return err
		}
	}
	return nil
}

// Unknown returns the fault of a node whose key is not among the known ones.
func (n *Node) Unknown(known []string) error {
	if strings.Contains(n.key, ":") {
		return n.KeyFault("has no space after its colon.").Then("Add one.")
	}
	return n.KeyFault("is not a known key.").Then("%s", Suggest(n.key, known))
}

func (n *Node) decodeScalar(to reflect.Value) (err error) {
	switch n.kind {
	case null:
		return n.Fault("has no value.").Then("Give it one, or remove it. A lone `~` or `null`, or text that starts with `#`, needs quotes.")
	case list, mapping:
		return n.Fault("must be a single value.").Then("If it is text that holds `: ` or starts with a bracket, put it in quotes.")
	}
	switch out := to.Addr().Interface().(type) {
	case *string:
		*out = n.text
	case *int:
		*out, err = whole[int](n)
	case *int64:
		*out, err = whole[int64](n)
	case *float64:
		*out, err = n.dollars()
	case *time.Duration:
		*out, err = n.duration()
	case *Size:
		*out, err = n.size()
	default:
		panic(fmt.Sprintf("yamlfile: cannot decode into %s", to.Type()))
	}
	return err
}

// Suggest words the next step for a name that is not among the known ones:
// the nearest of them if it is close, or else all of them.
func Suggest(name string, known []string) string {
	name = strings.ToLower(shorten(name))
	distance := func(candidate string) int {
		if len(name) > 2 && (strings.HasPrefix(candidate, name) || strings.HasPrefix(name, candidate)) {
			return min(1, levenshtein.ComputeDistance(name, candidate))
		}
		return levenshtein.ComputeDistance(name, candidate)
	}
	nearest := slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
	if distance(nearest) <= max(2, len(nearest)/3) {
		return fmt.Sprintf("Did you mean `%s`?", nearest)
	}
	return fmt.Sprintf("Use one of `%s`.", strings.Join(known, "`, `"))
}
