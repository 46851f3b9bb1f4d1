package writ_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/schema"
)

func TestTheReferencePageHasEveryField(t *testing.T) {
	page, err := os.ReadFile("../../docs/writs.md")
	if err != nil {
		t.Fatal(err)
	}
	var document any
	if err := json.Unmarshal([]byte(schema.Writ), &document); err != nil {
		t.Fatal(err)
	}
	var visit func(any)
	visit = func(value any) {
		object, _ := value.(map[string]any)
		fields, _ := object["properties"].(map[string]any)
		for field := range fields {
			if !strings.Contains(string(page), "`"+field+"`") {
				t.Errorf("the page lacks `%s`", field)
			}
		}
		for _, inner := range object {
			visit(inner)
		}
	}
	visit(document)
}
