package setup

import (
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strings"

	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
)

var organizationName = regexp.MustCompile(`^(?:[A-Za-z0-9][\w-]*)?$`)

// parseAddress takes a bare host to mean https. It returns nil for anything but a scheme, a host and a path.
func parseAddress(typed string) *url.URL {
	if typed = strings.TrimSpace(typed); !strings.Contains(typed, "://") {
		typed = "https://" + typed
	}
	u, err := url.Parse(typed)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || strings.ContainsAny(typed, "?#") {
		return nil
	}
	u.Host, u.Path = strings.ToLower(u.Host), strings.TrimRight(u.Path, "/")
	return u
}

// APIURL gives the address of the REST API for that of a GitHub, or of its API.
func APIURL(typed string) (string, error) {
	u := parseAddress(typed)
	if u == nil || u.Path != "" && u.Path != "/api/v3" {
		return "", fault.New("`--github` is not the address of a GitHub.").Then("Give its host alone, as in `github.example.com`.")
	}
	switch web := strings.TrimPrefix(strings.TrimPrefix(u.Host, "www."), "api."); {
	case hosted(web):
		return "https://api." + web, nil
	case u.Path == "" && strings.HasPrefix(u.Host, "api."):
		return u.String(), nil
	}
	return u.Scheme + "://" + u.Host + "/api/v3", nil
}

// hosted reports whether GitHub itself runs a host, as opposed to an Enterprise Server.
func hosted(host string) bool { return host == "github.com" || strings.HasSuffix(host, ".ghe.com") }

// Hosted reports whether an API is one that GitHub itself runs.
func Hosted(apiURL string) bool { return hosted(strings.TrimPrefix(config.WebURL(apiURL), "https://")) }

// localURL is the address at which this machine reaches the listener.
func localURL(listen string) string {
	host, port, _ := net.SplitHostPort(listen) // the configuration has checked it
	if ip := net.ParseIP(host); host == "" || ip.IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}

// TunnelAdvice tells how a machine gets a public address.
func TunnelAdvice(listen string) string {
	return fmt.Sprintf("GitHub needs an HTTPS address that leads to %s on this machine: a reverse proxy's or, if the machine has no public address, a tunnel's. "+
		"To start a tunnel, run `cloudflared tunnel --url %[1]s`, `ngrok http %[1]s` or `tailscale funnel %[1]s` in another terminal, and leave it running.", localURL(listen))
}

func publicURL(typed, apiURL, listen string) (string, error) {
	next := TunnelAdvice(listen) + " Then run `fencepost setup --url ADDRESS`."
	u := parseAddress(typed)
	switch {
	case strings.TrimSpace(typed) == "":
		return "", fault.New("Fencepost has no public address.").Then("%s", next)
	case u == nil:
		return "", fault.New("The public address is not a scheme, a host and perhaps a path.").Then("Write it as in `https://fencepost.example.com`.")
	case Hosted(apiURL) && private(u.Hostname()):
		return "", fault.New("GitHub cannot reach %s, which is not on the internet.", u.Hostname()).Then("%s", next)
	}
	u.Path = strings.TrimSuffix(u.Path, webhookPath)
	return u.String(), nil
}

var privateName = regexp.MustCompile(`^[^.]+$|\.(?:localhost|local|internal|lan|home\.arpa)$`)

func private(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return !ip.IsGlobalUnicast() || ip.IsPrivate()
	}
	return privateName.MatchString(host)
}
