package writ

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/fencepost/fencepost/internal/yamlfile"
	"github.com/fencepost/fencepost/schema"
)

const schemaURL = "embedded:///writ.schema.json"

// schemas holds the schema and each of its parts, by location.
var schemas = sync.OnceValue(func() map[string]*jsonschema.Schema {
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // one that can load nothing
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(schema.Writ))
	if err = cmp.Or(err, compiler.AddResource(schemaURL, document)); err != nil {
		panic(err)
	}
	parts := map[string]*jsonschema.Schema{}
	var add func(*jsonschema.Schema)
	add = func(s *jsonschema.Schema) {
		if s == nil || parts[s.Location] != nil {
			return
		}
		parts[s.Location] = s
		items, _ := s.Items.(*jsonschema.Schema)
		for _, part := range slices.AppendSeq([]*jsonschema.Schema{s.Ref, s.Then, s.Else, items}, maps.Values(s.Properties)) {
			add(part)
		}
	}
	add(compiler.MustCompile(schemaURL))
	return parts
})

func rootSchema() *jsonschema.Schema { return schemas()[schemaURL+"#"] }

// IsName reports whether a writ may have this name.
func IsName(name string) bool { return rootSchema().Properties["writ"].Validate(name) == nil }

// validate holds a file to the schema, and words its first violation.
func validate(file string, root *yamlfile.Node) error {
	if root.JSON() == nil {
		return root.Fault("is empty.").Then("A writ needs `writ`, `mandate` and `grants`; `fencepost init` writes one to start from.")
	}
	err := rootSchema().Validate(root.JSON())
	violation, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	// A misspelt key also leaves one missing, and is the one to show.
	var missing, others []error
	var collect func(*jsonschema.ValidationError)
	collect = func(v *jsonschema.ValidationError) {
		for _, cause := range v.Causes {
			collect(cause)
		}
		if _, required := v.ErrorKind.(*kind.Required); required {
			missing = append(missing, faultOf(v, root))
		} else if len(v.Causes) == 0 {
			others = append(others, faultOf(v, root))
		}
	}
	collect(violation)
	if len(others) == 0 {
		others = missing
	}
	return slices.MinFunc(others, func(a, b error) int {
		return byPlace(yamlfile.ProblemIn(file, a), yamlfile.ProblemIn(file, b))
	})
}

func byPlace(a, b Problem) int {
	return cmp.Or(a.Line-b.Line, a.Column-b.Column, strings.Compare(a.Message, b.Message))
}

// faultOf words a violation. The schema's descriptions are the next steps.
func faultOf(v *jsonschema.ValidationError, root *yamlfile.Node) error {
	at, rule := root.At(v.InstanceLocation...), schemas()[v.SchemaURL]
	say := func(format string, args ...any) error {
		return at.Fault(format, args...).Then("%s", rule.Description)
	}
	switch k := v.ErrorKind.(type) {
	case *kind.AdditionalProperties:
		first := slices.IndexFunc(at.Children(), func(n *yamlfile.Node) bool { return rule.Properties[n.Key()] == nil })
		known := slices.Sorted(maps.Keys(rule.Properties))
		if len(v.InstanceLocation) > 0 && v.InstanceLocation[0] == "satisfaction" {
			known = append(known, "all", "any")
		}
		return unknownKey(at.Children()[first], known)
	case *kind.Required:
		field := rule.Properties[k.Missing[0]]
		return at.Get(k.Missing[0]).Fault("is missing.").Then("%s", cmp.Or(field.Ref, field).Description)
	case *kind.Enum:
		var known []string
		for _, value := range k.Want {
			known = append(known, value.(string))
		}
		return cmp.Or[error](at.Decode(new(string)), at.Fault("is not a known value.").Then("%s", yamlfile.Suggest(at.Text(), known)))
	case *kind.Minimum:
		return say("must be at least %s.", k.Want.RatString())
	case *kind.Maximum:
		return say("must be at most %s.", k.Want.RatString())
	case *kind.MinItems, *kind.MinProperties:
		return say("is empty.")
	case *kind.MaxProperties:
		return say("holds more than one key.")
	case *kind.MaxItems:
		return at.Fault("has over %d items.", k.Want).Then("Combine some of them.")
	case *kind.MaxLength:
		return at.Fault("is over %d characters long.", k.Want).Then("Shorten it.")
	}
	// The value is of the wrong type or form.
	types := rule.Types.ToStrings()
	switch {
	case at.Key() == "cost":
		return cmp.Or(at.Decode(new(float64)), say("is not an amount of US dollars."))
	case at.Key() == "wall_clock":
		return cmp.Or(at.Decode(new(time.Duration)), say("is not a length of time."))
	case slices.Equal(types, []string{"integer"}):
		return cmp.Or(at.Decode(new(int)), say("is not a whole number."))
	case !slices.Contains(types, "object") && !slices.Contains(types, "array"):
		if err := at.Decode(new(string)); err != nil {
			return err
		}
	case at.JSON() == nil:
		return say("has no value.")
	case !slices.Contains(types, "object"):
		return say("must be a list.")
	default:
		return say("must hold `key: value` pairs.")
	}
	if strings.TrimSpace(at.Text()) == "" {
		return say("is empty.")
	}
	return say("is not valid.")
}

func unknownKey(at *yamlfile.Node, known []string) error {
	switch {
	case at.Key() == "true" && slices.Contains(known, "on"):
		return at.KeyFault("is what some YAML tools make of the key `on`.").Then(`Write "on", in quotes.`)
	case strings.Contains(at.Key(), " ") && !strings.Contains(at.Key(), ":") && at.JSON() == nil:
		return at.KeyFault("is not a known key.").Then("If it belongs to the text before the comma, put all of that text in quotes.")
	}
	return at.Unknown(known)
}
