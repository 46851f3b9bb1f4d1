package javascript

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	shell "mvdan.cc/sh/v3/syntax"
)

// maxCommands bounds what scripts that call each other can unfold to.
const maxCommands = 200

// command is one simple command of a package's scripts.
type command struct {
	script string // the name of the one that holds it
	// setting is the shell text that must come first: cd, export and the command's own variables.
	setting string
	words   []word
}

// word is an argument as it was typed, for a shell to expand, and without its quotes.
type word struct{ typed, value string }

func (c command) values() []string {
	values := make([]string, len(c.words))
	for i, w := range c.words {
		values[i] = w.value
	}
	return values
}

// line is the command as shell text.
func (c command) line() string {
	typed := make([]string, len(c.words))
	for i, w := range c.words {
		typed[i] = w.typed
	}
	return c.setting + strings.Join(typed, " ")
}

func literal(values ...string) []word {
	words := make([]word, len(values))
	for i, value := range values {
		words[i] = word{value, value}
		if !plainWord.MatchString(value) {
			words[i].typed = "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
		}
	}
	return words
}

var plainWord = regexp.MustCompile(`^[\w@./:=-]+$`)

// unfolding lists the commands that a script comes to, through the scripts that it calls.
type unfolding struct {
	pkg      *pkg
	open     []string
	calls    int
	commands []command
}

func (k *pkg) unfold(script string) []command {
	u := unfolding{pkg: k}
	u.call(script, "", nil)
	return u.commands
}

func (u *unfolding) call(name, setting string, arguments []word) {
	if u.calls++; u.calls > maxCommands || slices.Contains(u.open, name) || u.pkg.script(name) == "" {
		return
	}
	u.open = append(u.open, name)
	u.call("pre"+name, setting, nil)
	text := command{setting: u.pkg.script(name) + " ", words: arguments}.line()
	if file, err := shell.NewParser().Parse(strings.NewReader(text), name); err != nil {
		u.commands = append(u.commands, command{name, setting, []word{{text, text}}})
	} else {
		for _, statement := range file.Stmts {
			setting = u.statement(name, text, setting, statement)
		}
	}
	u.call("post"+name, setting, nil)
	u.open = u.open[:len(u.open)-1]
}

// statement returns the setting for what follows it.
func (u *unfolding) statement(script, text, setting string, statement *shell.Stmt) string {
	source := func(node shell.Node) string { return text[node.Pos().Offset():node.End().Offset()] }
	if statement.Cmd == nil {
		return setting
	}
	whole := []word{{strings.TrimRight(source(statement), ";"), source(statement)}}
	switch node := statement.Cmd.(type) {
	case *shell.BinaryCmd:
		found := len(u.commands)
		after := u.statement(script, text, setting, node.X)
		if node.Op == shell.AndStmt {
			return u.statement(script, text, after, node.Y)
		}
		// A runner is taken out of its pipe or fallback. Any other command needs them.
		if slices.ContainsFunc(u.commands[found:], func(c command) bool { return c.invocation().kind != "" }) {
			return setting
		}
		u.commands = u.commands[:found]
	case *shell.DeclClause:
		return setting + source(node) + "; "
	case *shell.CallExpr:
		own := setting
		for _, assignment := range node.Assigns {
			own += "export " + source(assignment) + "; "
		}
		var words []word
		for _, argument := range node.Args {
			value, _ := expand.Literal(nil, argument) // what needs a shell to expand has no value here
			words = append(words, word{source(argument), value})
		}
		switch c := (command{script, own, words}).unwrapped(); {
		case len(c.words) == 0:
			return own
		case c.words[0].value == "cd":
			return c.line() + "; "
		case len(statement.Redirs) == 0 || c.invocation().kind != "":
			u.simple(c)
			return setting
		}
	}
	u.commands = append(u.commands, command{script, setting, whole})
	return setting
}

var assignment = regexp.MustCompile(`^\w+=`)

// unwrapped drops the programs that only start another, or measure its coverage.
func (c command) unwrapped() command {
	for len(c.words) > 1 {
		values := c.values()
		switch first := values[0]; {
		case assignment.MatchString(first):
			c.setting += "export " + c.words[0].typed + "; "
		case first == "c8" || first == "nyc":
			if i := slices.IndexFunc(values, startsNode); i > 0 {
				c.words = c.words[i-1:]
			} else {
				return c
			}
		case isManager(first) && values[1] == "exec" && len(values) > 2 && (values[2] == "--" || !isOption(values[2])):
			c.words = c.words[1:]
		case first == "npx" && isOption(values[1]) || !slices.Contains([]string{"cross-env", "env", "npx", "corepack", "--"}, first):
			return c
		}
		c.words = c.words[1:]
	}
	return c
}

func startsNode(program string) bool {
	return isManager(program) || slices.Contains([]string{"node", "tsx", "jest", "vitest", "cross-env"}, program)
}

func isManager(program string) bool {
	return program == "npm" || program == "pnpm" || program == "yarn"
}

func isOption(value string) bool { return strings.HasPrefix(value, "-") }

// simple adds a command, or the scripts that it calls.
func (u *unfolding) simple(c command) {
	values := c.values()
	switch program := values[0]; {
	case strings.Contains(c.setting, "cd "):
	case program == "run-s" || program == "run-p" || program == "npm-run-all":
		for _, pattern := range values[1:] {
			for _, name := range slices.Sorted(maps.Keys(u.pkg.manifest.object("scripts"))) {
				if matched, _ := path.Match(pattern, name); matched {
					u.call(name, c.setting, nil)
				}
			}
		}
		return
	case isManager(program) || program == "node" && slices.Index(values, "--run") == 1:
		rest := slices.DeleteFunc(slices.Clone(c.words[1:]), func(w word) bool {
			return slices.Contains([]string{"-s", "--silent", "--if-present", "--"}, w.value)
		})
		if len(rest) > 0 && slices.Contains([]string{"run", "run-script", "--run"}, rest[0].value) {
			rest = rest[1:]
		}
		if len(rest) > 0 && u.pkg.script(rest[0].value) != "" && !slices.ContainsFunc(values, reachesMembers.MatchString) {
			u.call(rest[0].value, c.setting, rest[1:])
			return
		}
	}
	u.commands = append(u.commands, c)
}

var reachesMembers = regexp.MustCompile(`^(-ws|--workspaces?|workspaces?|--recursive|-r|--filter|-F|--prefix|--dir|-C)(=|$)`)

// delegates reports whether a command runs scripts of the workspace's other packages.
func (c command) delegates() bool {
	values := c.values()
	return slices.Contains([]string{"turbo", "nx", "lerna", "wireit"}, values[0]) ||
		isManager(values[0]) && (slices.ContainsFunc(values, reachesMembers.MatchString) || slices.Contains(values, "-w"))
}

var (
	checkers = strings.Fields(`eslint oxlint biome prettier xo standard semistandard ts-standard tslint jshint stylelint dprint knip
		tsd tstyche attw publint flow cspell markdownlint markdownlint-cli2 remark size-limit playwright cypress`)
	checkingScript = regexp.MustCompile(`(?i)(^|[:_-])(pre|post)?(lint|eslint|format|fmt|prettier|style|size|type-?check|check)($|[:_-])`)
)

// onlyChecks reports whether a command judges style or types, and so makes nothing that a test needs.
func (c command) onlyChecks() bool {
	values := c.values()
	if isManager(values[0]) && len(values) > 1 {
		values = values[1:]
	}
	return slices.Contains(checkers, values[0]) || checkingScript.MatchString(c.script) ||
		slices.ContainsFunc(values, func(value string) bool { return strings.EqualFold(value, "--noEmit") })
}
