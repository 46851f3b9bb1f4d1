package writ_test

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/schema"
)

func referencePage(t *testing.T) string {
	page, err := os.ReadFile("../../docs/writs.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

func TestTheReferencePagesSamplesCheckClean(t *testing.T) {
	samples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(referencePage(t), -1)
	if len(samples) == 0 {
		t.Fatal("the page has no samples")
	}
	for _, sample := range samples {
		text := sample[1]
		if strings.HasPrefix(text, "grants:") {
			text = head + text
		} else if !strings.HasPrefix(text, "writ:") {
			text = least + text
		}
		if warnings := parse(t, text).Warnings(); len(warnings) > 0 {
			t.Errorf("%v\n%s", warnings, text)
		}
	}
}

func TestTheReferencePageHasEveryField(t *testing.T) {
	page := referencePage(t)
	var document any
	if err := json.Unmarshal([]byte(schema.Writ), &document); err != nil {
		t.Fatal(err)
	}
	var visit func(any)
	visit = func(value any) {
		object, _ := value.(map[string]any)
		fields, _ := object["properties"].(map[string]any)
		for field := range fields {
			if !strings.Contains(page, "`"+field+"`") {
				t.Errorf("the page lacks `%s`", field)
			}
		}
		for _, inner := range object {
			visit(inner)
		}
	}
	visit(document)
}
