package config_test

import (
	"testing"

	"github.com/fencepost/fencepost/internal/config"
)

func TestServicesComeAsAListOrAMapping(t *testing.T) {
	postgres := config.Service{Name: "postgres", Port: 5432, Database: "postgres", User: "postgres", Password: "postgres"}
	for text, want := range map[string][]config.Service{
		"services: [PostgreSQL, redis]":      {postgres, {Name: "redis", Port: 6379}},
		"services:\r\n  postgres:\r\n":       {postgres},
		"services: {postgres: {user: shop}}": {{Name: "postgres", Port: 5432, Database: "shop", User: "shop", Password: "postgres"}},
		"services: {z: {command: a, port: 2000}, redis: {command: b, ready: c}}": {
			{Name: "z", Command: "a", Port: 2000}, {Name: "redis", Command: "b", Ready: "c"},
		},
	} {
		got, err := config.ParseRepository([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		requireEqual(t, got.Services, want)
	}
}

func TestMistakesInSteps(t *testing.T) {
	const commands = "commands:\n test: t\n report: r.xml\n tests: [t]\n"
	const canary = " canary: {file: c, text: '{name}'}\n"
	for _, c := range []struct{ text, place, cause string }{
		{"setup: make", "1:8", "must be a list"},
		{"setup: [make, ' ']", "1:15", "is empty"},
		{`setup: ["echo 'a"]`, "1:9", "not valid for `sh`, at 1:6"},
		{"setup: ['cat <<<a']", "1:9", "syntax that `sh` lacks"},
		{"ignore: [/examples]", "1:10", "leading slash"},
		{"stacks: [commands]", "1:10", "no `commands` section"},
		{"services: postgres", "1:11", "must hold"},
		{"services: [mysql]", "1:12", "has no `command`"},
		{"services: [redis, redis]", "1:19", "the name or the port of `redis`"},
		{"services: {postgres: {port: 6379}, redis: {}}", "1:43", "the name or the port of `postgres`"},
		{"services: {redis: {port: 80}}", "1:26", "must be from 1024"},
		{"services: {redis: {user: a}}", "1:20", "does not apply"},
		{"services: {postgres: {databse: a}}", "1:23", "Did you mean `database`?"},
		{`services: {postgres: {user: 'a"b'}}`, "1:29", "cannot be a name"},
		{`services: {postgres: {password: "a\nb"}}`, "1:33", "printable"},
		{"services: {mail: {command: a}}", "1:12", "no readiness check"},
		{"services: {../a: {command: a, port: 2000}}", "1:12", "cannot be a service's name"},
		{"commands: {report: r.xml}", "1:11", "`commands.test` is missing"},
		{commands, "2:2", "a forged report would pass"},
		{commands + " canary: {file: ../c, text: '{name}'}", "5:17", "path of one file"},
		{commands + " canary: {file: c, text: fail}", "5:26", "must hold `{name}`"},
		{commands + canary + "stacks: [go]", "1:1", "would never run"},
	} {
		_, err := config.ParseRepository([]byte(c.text))
		requireFault(t, err, config.RepositoryFile+":"+c.place+": ", c.cause)
	}
}

func TestARootFSMustBeASystem(t *testing.T) {
	t.Setenv("FENCEPOST_HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv("FENCEPOST_ROOTFS", t.TempDir())
	_, err := config.Load("")
	requireFault(t, err, "FENCEPOST_ROOTFS: ", "is not a root filesystem")
}
