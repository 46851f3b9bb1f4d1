package hubtest

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"
)

// checkNames reports each field that none of the schemas names. GitHub's schemas
// are open, so a misspelt request field would pass, as would a reply's field
// that GitHub never sends.
func checkNames(value any, refs openapi3.SchemaRefs, at string) error {
	schemas := flatten(refs)
	var problems []error
	switch value := value.(type) {
	case []any:
		var items openapi3.SchemaRefs
		for _, s := range schemas {
			items = append(items, s.Items)
		}
		for i, item := range value {
			problems = append(problems, checkNames(item, items, fmt.Sprintf("%s/%d", at, i)))
		}
	case map[string]any:
		if !slices.ContainsFunc(schemas, func(s *openapi3.Schema) bool { return len(s.Properties) > 0 }) {
			return nil // a free-form object
		}
		for _, name := range slices.Sorted(maps.Keys(value)) {
			var named openapi3.SchemaRefs
			required := false // some fields are named only as required
			for _, s := range schemas {
				named = append(named, s.Properties[name], s.AdditionalProperties.Schema)
				required = required || slices.Contains(s.Required, name)
			}
			if !required && len(flatten(named)) == 0 {
				problems = append(problems, fmt.Errorf("the description names no field %s/%s", at, name))
				continue
			}
			problems = append(problems, checkNames(value[name], named, at+"/"+name))
		}
	}
	return errors.Join(problems...)
}

// flatten lists the schemas with all that they are composed of, and drops nils.
func flatten(refs openapi3.SchemaRefs) []*openapi3.Schema {
	var schemas []*openapi3.Schema
	for _, ref := range refs {
		if ref != nil {
			s := ref.Value
			schemas = append(append(schemas, s), flatten(slices.Concat(s.AllOf, s.AnyOf, s.OneOf))...)
		}
	}
	return schemas
}
