package yamlfile_test

import (
	"errors"
	"flag"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"gopkg.in/yaml.v3"
	"pgregory.net/rapid"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/yamlfile"
)

func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}

type bounds struct {
	Rounds    int           `yaml:"rounds"`
	Cost      float64       `yaml:"cost"`
	WallClock time.Duration `yaml:"wall_clock"`
	Memory    yamlfile.Size `yaml:"memory"`
}

type sample struct {
	Name   string            `yaml:"name"`
	Paths  []string          `yaml:"paths"`
	Bounds bounds            `yaml:"bounds"`
	Others map[string]bounds `yaml:"others"`
}

func decode(text string) (sample, error) {
	var s sample
	root, err := yamlfile.Parse("f.yml", []byte(text))
	if err == nil {
		err = root.Decode(&s)
	}
	return s, err
}

func TestSpellingsThatMeanTheSame(t *testing.T) {
	const clean = "name: a\nbounds:\n  rounds: 10\n  cost: $2.50\n  wall_clock: 1h30m\n  memory: 8GiB\n"
	want := sample{Name: "a", Bounds: bounds{10, 2.5, 90 * time.Minute, 8 << 30}}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean":        clean,
		"CRLF and BOM": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":       utf16,
		"markers":      "# a comment\n---\n" + clean + "---\n",
		"flow":         `{name: a, bounds: {rounds: 010, cost: 2.5, wall_clock: 90M, memory: 8192 mib}}`,
		"quoted":       `{name: "a", bounds: {rounds: "10", cost: "$ 2.5", wall_clock: "1h 30m", memory: '8GiB'}}`,
		"empty parts":  clean + "paths:\nothers:\n",
		"merge":        "name: a\nbounds:\n  rounds: 10\n  <<: [{rounds: 1, cost: 2.5}, {cost: 9, wall_clock: 1.5h, memory: 8GiB}]\n",
	} {
		if got, err := decode(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestAnchors(t *testing.T) {
	got, err := decode("bounds: &b {rounds: 3, cost: 1}\nothers:\n  same: *b\n  dearer: {<<: *b, cost: 2}\n")
	want := map[string]bounds{"same": {Rounds: 3, Cost: 1}, "dearer": {Rounds: 3, Cost: 2}}
	if err != nil || !reflect.DeepEqual(got.Others, want) {
		t.Errorf("got %+v, %v", got.Others, err)
	}
}

func TestNearMissesNameTheirPlaceAndCause(t *testing.T) {
	for _, c := range []struct{ text, place, cause string }{
		{"bounds:\n  cost: 2,50", "2:9", "`bounds.cost` has a comma"},
		{"bounds: {cost: $2,50}", "1:16", "`bounds.cost` has a comma"},
		{"bounds: {memory: 1,5GiB}", "1:18", "has a comma"},
		{"bounds:\n  memory: 1,5GiB", "2:11", "has a comma"},
		{"bounds:\n  cost: -1", "2:9", "is negative"},
		{"bounds:\n  cost: .inf", "2:9", "not an amount of US dollars"},
		{"bounds:\n  cost: €2", "2:9", "not an amount of US dollars"},
		{"bounds:\n  cost:", "2:8", "has no value"},
		{"bounds:\n  wall_clock: 20", "2:15", "has no unit"},
		{"bounds:\n  wall_clock: 1 30m", "2:15", "not a length of time"},
		{"bounds:\n  wall_clock: 2 days", "2:15", "not a length of time"},
		{"bounds:\n  memory: 8", "2:11", "has no unit"},
		{"bounds:\n  memory: 9EiB", "2:11", "not a size"},
		{"bounds:\n  rounds: 2.5", "2:11", "not a whole number"},
		{"bounds:\n  rounds: 99999999999999999999", "2:11", "not a whole number"},
		{"bounds:\n  wallclock: 1m", "2:3", "Did you mean `wall_clock`?"},
		{"Bounds: {}", "1:1", "Did you mean `bounds`?"},
		{"colour: red", "1:1", "Use one of `name`, `paths`, `bounds`, `others`."},
		{"bounds: {rounds:3}", "1:10", "no space after its colon"},
		{"name:a", "1:1", "must hold `key: value` pairs"},
		{"name: a\npaths: src", "2:8", "must be a list"},
		{"paths:\n  - a: b", "2:5", "`paths[0]` must be a single value"},
		{"name: a\npaths:\n  - **/*.go", "3:5", "put it in quotes"},
		{"name: a\npaths: [a, *b]", "2:12", "no anchor has this name"},
		{"paths:\n  - !vendor/**", "2:5", "reads as a tag"},
		{"name: {{name}}", "1:8", "not a plain name"},
		{"name: a\nbounds:\n\trounds: 1", "3:1", "tab"},
		{"bounds:\n  rounds: 1\n\tcost: 1", "3:1", "tab"},
		{"name: a\nbounds: {}\nname: b", "3:1", "set twice; the first is on line 1"},
		{"name:\u00a0a\npaths: []", "1:6", "no-break space"},
		{"```yaml\nname: a\n```", "1:1", "Markdown code fence"},
		{"name: a\n---\nname: b", "2:1", "second YAML document"},
		{"bounds:\n  <<: 3", "2:7", "can only merge"},
		{"name: a\nbounds:\n    rounds: 1\n    memory: 0\n  cost: 1\npaths: []", "5:3", "not valid YAML"},
		{"name: a\nbounds: {rounds: 1\npaths: []\n", "2:1", "not valid YAML"},
		{"paths: []\nname: \"a\nbounds: {}\n", "2:1", "not valid YAML"},
		{"paths: []\nname: caf\xe9 x\nbounds: {}\n", "2:1", "not UTF-8"},
		{"paths: &a [*a]", "1:12", "nested more than"},
		{"paths: " + strings.Repeat("[", 100) + strings.Repeat("]", 100), "1:40", "nested more than"},
		{strings.Repeat("#", yamlfile.MaxBytes+1), "1:1", "larger than 256 KiB"},
	} {
		_, err := decode(c.text)
		if _, ok := errors.AsType[*fault.Fault](err); !ok || !strings.HasPrefix(err.Error(), "f.yml:"+c.place+": ") || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%.60q: got %v, want %s and %q", c.text, err, c.place, c.cause)
		}
	}
}

func expanding(leaf, format string) string {
	text := "a0: &a0 " + leaf + "\n"
	for i := range 9 {
		text += fmt.Sprintf("a%d: &a%[1]d "+format+"\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	return text
}

func TestEndlessExpansionIsRefused(t *testing.T) {
	for _, text := range []string{
		expanding("x", "[%s]"),
		expanding("{}", "{<<: [%s]}"),
		"name: &a " + strings.Repeat("x", 200_000) + "\npaths: [" + strings.Repeat("*a,", 100) + "]",
	} {
		if _, err := decode(text); err == nil || !strings.Contains(err.Error(), "expands to more than") {
			t.Errorf("%.40q: got %v", text, err)
		}
	}
}

func BenchmarkRefusal(b *testing.B) {
	for name, text := range map[string]string{
		"expanding":         expanding("x", "[%s]"),
		"late syntax error": strings.Repeat("- a\n", yamlfile.MaxBytes/4-1) + "\t-",
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := decode(text); err == nil {
					b.Fatal("accepted")
				}
			}
		})
	}
}

func TestWhatIsWrittenIsRead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cents := rapid.IntRange(0, 1e7).Draw(t, "cents")
		word := rapid.StringMatching(`[ -~é語]*`)
		want := sample{
			Name: word.Draw(t, "name"), Paths: rapid.SliceOfN(word, 1, 4).Draw(t, "paths"),
			Bounds: bounds{
				Rounds: rapid.IntMin(0).Draw(t, "rounds"), Cost: float64(cents) / 100,
				WallClock: time.Duration(rapid.IntRange(0, 1e6).Draw(t, "seconds")) * time.Second,
				Memory:    yamlfile.Size(rapid.IntRange(0, 1e6).Draw(t, "MiB")) << 20,
			},
		}
		text, err := yaml.Marshal(map[string]any{"name": want.Name, "paths": want.Paths, "bounds": map[string]any{
			"rounds": want.Bounds.Rounds, "wall_clock": want.Bounds.WallClock, "memory": fmt.Sprint(want.Bounds.Memory>>20, "MiB"),
			"cost": fmt.Sprintf("%s%d.%02d", rapid.SampledFrom([]string{"", "$"}).Draw(t, "sign"), cents/100, cents%100),
		}})
		if err != nil {
			t.Fatal(err)
		}
		saved := rapid.SampledFrom([]string{"", "\ufeff", "---\n", "\n\n"}).Draw(t, "start") + string(text)
		saved = strings.ReplaceAll(saved, "\n", rapid.SampledFrom([]string{"\n", "\r\n", "  \n"}).Draw(t, "line ending"))
		if got, err := decode(saved); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q: got %+v, %v", saved, got, err)
		}
	})
}

func TestAnyInputIsReadOrGetsOnePlacedFault(t *testing.T) {
	placed := regexp.MustCompile(`^f\.yml:[1-9]\d*:[1-9]\d*: [^\x00-\x1f]+[.?]$`)
	piece := rapid.SampledFrom([]string{
		"name", "paths", "bounds", "others", "cost", "memory", ": ", ": ", ":", "\n", "\n", "\n  ", "\r", "\t", "- ", ",", "{", "}", "[", "]",
		"&a ", "*a", "<<", "? ", "!", "!!str ", "|", ">", "'", `"`, `"\n"`, "#", "---", "...", "%", "~", "2", "$", "m", "`", "\x00", "\xff", "\xff\xfe", "\ufeff",
	})
	rapid.Check(t, func(t *rapid.T) {
		for _, pieces := range rapid.SliceOfN(rapid.SliceOfN(piece, 0, 12), 20, 20).Draw(t, "files") {
			text := strings.Join(pieces, "")
			_, err := decode(text)
			if f, ok := errors.AsType[*fault.Fault](err); err != nil && (!ok || f.Next == "" || !placed.MatchString(f.Error())) {
				t.Fatalf("%q: got %q", text, err)
			}
		}
	})
}
