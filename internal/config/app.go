package config

import (
	"net/url"
	"os"
	"strings"

	"github.com/fencepost/fencepost/internal/yamlfile"
)

const maxSecretBytes = 4096

type appSection struct {
	ID                 int64  `yaml:"id"`
	PrivateKeyFile     string `yaml:"private_key_file" is:"path"`
	WebhookSecretFile  string `yaml:"webhook_secret_file" is:"path"`
	PreviousSecretFile string `yaml:"previous_webhook_secret_file" is:"path"`
	APIURL             string `yaml:"api_url"`
	ClientID           string `yaml:"client_id"`
	ClientSecretFile   string `yaml:"client_secret_file" is:"path"`
}

func (s appSection) app(dir string, at *yamlfile.Node) (App, error) {
	app := App{ID: s.ID, PrivateKeyFile: s.PrivateKeyFile, APIURL: strings.TrimRight(s.APIURL, "/")}
	if err := checkURL(s.APIURL, at.Get("api_url")); err != nil {
		return App{}, err
	}
	if strings.Contains(s.PrivateKeyFile, "PRIVATE KEY") {
		return App{}, at.Get("private_key_file").Fault("holds a key, not a path.").Then("Save the key in a file, and name that file.")
	}
	if err := resolve(&app.PrivateKeyFile, dir, at.Get("private_key_file")); err != nil {
		return App{}, err
	}
	app.WebURL, app.ClientID = WebURL(app.APIURL), strings.TrimSpace(s.ClientID)
	var err error
	if app.WebhookSecret, err = secret("FENCEPOST_WEBHOOK_SECRET", s.WebhookSecretFile, dir, at.Get("webhook_secret_file")); err != nil {
		return App{}, err
	}
	if app.PreviousSecret, err = secret("FENCEPOST_PREVIOUS_WEBHOOK_SECRET", s.PreviousSecretFile, dir, at.Get("previous_webhook_secret_file")); err != nil {
		return App{}, err
	}
	app.ClientSecret, err = secret("FENCEPOST_CLIENT_SECRET", s.ClientSecretFile, dir, at.Get("client_secret_file"))
	return app, err
}

// WebURL gives the address of GitHub's pages for that of its API: api.HOST serves HOST, and so does HOST/api/v3.
func WebURL(apiURL string) string {
	if web, ok := strings.CutSuffix(apiURL, "/api/v3"); ok {
		return web
	}
	return strings.Replace(apiURL, "://api.", "://", 1)
}

// secret reads a variable, or else a file. It never repeats the file's name, which may be the secret pasted in the wrong place.
func secret(variable, file, dir string, at *yamlfile.Node) (string, error) {
	if secret := strings.TrimSpace(os.Getenv(variable)); secret != "" || file == "" {
		return secret, nil
	}
	if err := resolve(&file, dir, at); err != nil {
		return "", err
	}
	const next = "Name a file that holds only the secret, or set `%s`."
	data, err := yamlfile.ReadFile(file)
	secret := strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff"))
	switch {
	case err != nil:
		return "", at.Fault("names a file that cannot be read: %s.", reason(err)).Then(next, variable)
	case secret == "":
		return "", at.Fault("names an empty file.").Then(next, variable)
	case len(data) > maxSecretBytes || strings.ContainsAny(secret, "\r\n\x00"):
		return "", at.Fault("names a file that is not one short line of UTF-8.").Then(next, variable)
	}
	return secret, nil
}

func checkURL(text string, at *yamlfile.Node) error {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return at.Fault("is not a web address.").Then("Write it in full, starting with `https://` or `http://`.")
	}
	if u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return at.Fault("holds a user name, a password, a `?` or a `#`.").Then("Give only the scheme, host and path.")
	}
	return nil
}
