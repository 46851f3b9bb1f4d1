package fence

import (
	"bytes"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/fencepost/fencepost/fence/stack"
)

var (
	// launcher matches the words that a script to run comes after.
	launcher = regexp.MustCompile(`^(\.|source|command|stdbuf|env|time|timeout|nice|nohup|xvfb-run|npx|(ba|da|z|k)?sh|python[\d.]*|pypy3?|node|tsx|ts-node|deno|bun|ruby|perl|php|lua(jit)?|Rscript|julia|elixir|tclsh|pwsh|groovy|java)$`)
	// ownOperand matches a launcher's options, variables and durations.
	ownOperand = regexp.MustCompile(`^(-.*|\w+=.*|[\d.]+[smh]?)$`)
	// takesValue matches a launcher and one of its options whose value is the next word.
	takesValue = regexp.MustCompile(`^(\w*sh -\w*[oO]|env -[uC]|timeout -[sk]|nice -n|xvfb-run -[ns]|(python|pypy)[\d.]* -[WX]|(ruby|perl) -[Ir]|php -d|` +
		`java -(cp|classpath)|(node|tsx) (-r|--(require|import|loader)))$`)
	// loads matches a program and one of its options that names a file of code or settings for it.
	loads = regexp.MustCompile(`^(([gm]?awk|sed|jq|g?make) -f|(phpunit|pytest) -c|rspec -[Or]|(mocha|node|tsx|ruby) -r|\S+ --(config|configuration|bootstrap|options|rcfile|require|import))$`)
	// notRun holds the options after which comes a file that is only checked, or no file.
	notRun = []string{"-n", "-c", "-l", "-m", "--check"}
)

// scriptsRunBy returns the paths that shell commands run, directly or through
// an interpreter. A file that a command only reads, as a compiler does, is the writer's.
func scriptsRunBy(commands []string) map[string]bool {
	scripts := map[string]bool{}
	for _, command := range commands {
		findScripts(command, ".", scripts)
	}
	return scripts
}

func findScripts(command, dir string, scripts map[string]bool) {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err == nil {
		findScriptsIn(file, dir, scripts)
	}
}

func findScriptsIn(top syntax.Node, dir string, scripts map[string]bool) {
	syntax.Walk(top, func(node syntax.Node) bool {
		if sub, ok := node.(*syntax.Subshell); ok && node != top {
			findScriptsIn(sub, dir, scripts) // its cd ends with it
			return false
		}
		call, ok := node.(*syntax.CallExpr)
		if !ok {
			return true
		}
		words := make([]string, len(call.Args))
		for i, word := range call.Args {
			words[i] = literal(word.Parts)
		}
		if len(words) == 2 && words[0] == "cd" {
			dir = inCheckout(dir, words[1])
		}
		findScriptsAmong(words, dir, scripts)
		return true
	})
}

func findScriptsAmong(words []string, dir string, scripts map[string]bool) {
	runs, program := true, ""
	for i, word := range words {
		option, value, joined := strings.Cut(word, "=")
		if !joined && i > 0 {
			option, value = words[i-1], word
		}
		if loads.MatchString(program+" "+option) && strings.ContainsAny(value, "./") {
			scripts[inCheckout(dir, value)] = true
		}
		switch afterShell := i > 0 && strings.HasSuffix(program, "sh"); {
		case word == "run" || word == "exec": // as in `bundle exec` and `go run`
			runs = true
		case !runs, i > 0 && takesValue.MatchString(program+" "+words[i-1]):
		case word != "" && launcher.MatchString(path.Base(word)):
			if program = path.Base(word); strings.Contains(word, "/") {
				scripts[inCheckout(dir, word)] = true
			}
		case afterShell && i+1 < len(words) && strings.HasPrefix(word, "-") && strings.HasSuffix(word, "c"):
			findScripts(words[i+1], dir, scripts)
			return
		case slices.Contains(notRun, word):
			runs = false
		case !ownOperand.MatchString(word):
			if afterShell || strings.Contains(word, "/") || i > 0 && strings.Contains(word, ".") { // a bare program comes from the PATH
				scripts[inCheckout(dir, word)] = true
			}
			runs, program = false, path.Base(word)
		}
	}
}

// harnessFolders hold nothing but the means of building and testing.
var harnessFolders = []string{"ci", ".ci", "hack", "build-aux"}

// fenceNeighbours fences the files that such a script names beside itself, in a
// folder kept for them. Elsewhere they may be the code under test.
func (f *Fence) fenceNeighbours(ctx context.Context) error {
	for queue := slices.Collect(maps.Keys(f.named)); len(queue) > 0; queue = queue[1:] {
		top, _, _ := strings.Cut(queue[0], "/")
		if !slices.Contains(harnessFolders, top) || !f.listing[queue[0]].IsFile() {
			continue
		}
		texts, err := f.contents(ctx, f.listing[queue[0]])
		if err != nil {
			return err
		}
		for name := range f.listing {
			if stack.Within(name, top) && !f.named[name] && bytes.Contains(texts[0], []byte(path.Base(name))) {
				f.named[name], queue = true, append(queue, name)
			}
		}
	}
	return nil
}

// literal returns a word's text, with a mark that no path holds for each part that only running it would show.
func literal(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(part.Value)
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(literal(part.Parts))
		case *syntax.ParamExp:
			if part.Param == nil || part.Param.Value != "PWD" {
				text.WriteString("\x00")
			}
			text.WriteString(".")
		default:
			text.WriteString("\x00")
		}
	}
	return text.String()
}

func inCheckout(dir, name string) string {
	if path.IsAbs(name) {
		return strings.TrimPrefix(path.Clean(name), stack.Checkout+"/")
	}
	return path.Join(dir, name)
}
