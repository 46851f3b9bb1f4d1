package setup

import (
	"fmt"
	"strings"
	"testing"
)

func TestAddressesAsPeopleTypeThem(t *testing.T) {
	const hosted, own = "https://api.example.ghe.com", "https://git.example/api/v3"
	for typed, want := range map[string]string{
		"Example.GHE.com": hosted, hosted + "/": hosted, " git.example\n": own, own: own,
		"http://git.example:8080/": "http://git.example:8080/api/v3", "git.example/acme": "", "ssh://git.example": "",
	} {
		if got, err := APIURL(typed); got != want || (err == nil) != (want != "") {
			t.Errorf("--github %q gave %q, %v; want %q", typed, got, err, want)
		}
	}
	for _, c := range []struct{ typed, api, want string }{
		{"Bot.Example.com/", hosted, "https://bot.example.com <nil>"},
		{"https://example.com/bot/webhook", hosted, "https://example.com/bot <nil>"},
		{"http://10.0.0.7:8420", own, "http://10.0.0.7:8420 <nil>"},
		{"http://10.0.0.7:8420", hosted, " GitHub cannot reach 10.0.0.7"},
		{"localhost:8420", hosted, " GitHub cannot reach localhost"},
		{"http://[::1]", hosted, " GitHub cannot reach ::1"},
		{"https://name:hush@example.com", hosted, " The public address is not"},
		{"", own, " Fencepost has no public address. GitHub needs an HTTPS address that leads to http://127.0.0.1:8420 "},
	} {
		address, err := publicURL(c.typed, c.api, ":8420")
		if got := fmt.Sprintf("%s %v", address, err); !strings.HasPrefix(got, c.want) {
			t.Errorf("--url %q gave %q, want %q", c.typed, got, c.want)
		}
	}
}
