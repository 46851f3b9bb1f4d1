package config

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/internal/yamlfile"
)

// The services that need no command.
const (
	Postgres = "postgres"
	Redis    = "redis"
)

const (
	maxServices = 16
	lowestPort  = 1024 // a sandbox has no privilege to listen below it
	highestPort = 65535
)

// Service is a server that the tests need. With no Command, Name is Postgres or Redis.
type Service struct {
	Name    string
	Command string `yaml:"command"`
	Ready   string `yaml:"ready"` // a command that succeeds once it is up
	Port    int    `yaml:"port"`
	// Product, which Command then repeats, starts the repository's own code. The work may change that, or have yet to write it.
	Product string `yaml:"product"`

	Database string `yaml:"database"`
	User     string `yaml:"user"`
	Password string `yaml:"password"`
}

var (
	serviceName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,31}$`)
	sqlName     = regexp.MustCompile(`^\w[\w.-]{0,62}$`)
	password    = regexp.MustCompile(`^[ -~]*$`)
)

// parseServices takes a list of names, or a mapping of names to their settings.
func parseServices(section *yamlfile.Node) ([]Service, error) {
	var names []string
	listed := section.Decode(&names) == nil
	if !listed {
		if err := section.Decode(&map[string]Service{}); err != nil {
			return nil, err
		}
	}
	if len(section.Children()) > maxServices {
		return nil, section.KeyFault("has over %d entries.", maxServices).Then("Start several from one command.")
	}
	var services []Service
	for i, at := range section.Children() {
		service := Service{Name: at.Key()}
		if listed {
			service.Name = names[i]
		} else if err := at.Decode(&service); err != nil {
			return nil, err
		}
		if err := service.settle(at); err != nil {
			return nil, err
		}
		for _, earlier := range services {
			if earlier.Name == service.Name || earlier.Port == service.Port && service.Port != 0 {
				return nil, at.Fault("has the name or the port of `%s`.", earlier.Name).Then("Remove one, or give it its own.")
			}
		}
		services = append(services, service)
	}
	return services, nil
}

func (s *Service) settle(at *yamlfile.Node) error {
	if s.Name = strings.ToLower(strings.TrimSpace(s.Name)); s.Name == "postgresql" {
		s.Name = Postgres
	}
	if port := at.Get("port"); port.Present() && (s.Port < lowestPort || s.Port > highestPort) {
		return port.Fault("must be from %d to %d.", lowestPort, highestPort).Then("Choose such a port; nothing in a sandbox may listen on a lower one.")
	}
	var keys []string
	var err error
	switch {
	case at.Get("command").Present():
		keys, err = []string{"command", "ready", "port"}, s.settleOwn(at, "command")
	case at.Get("product").Present():
		s.Command = s.Product
		keys, err = []string{"product", "ready", "port"}, s.settleOwn(at, "product")
	case s.Name == Postgres:
		keys, err = []string{"port", "database", "user", "password"}, s.settlePostgres(at)
	case s.Name == Redis:
		keys, s.Port = []string{"port", "password"}, cmp.Or(s.Port, 6379)
	default:
		return at.Fault("is neither `%s` nor `%s`, and has no `command`.", Postgres, Redis).
			Then("Write any other service as in `services: { cache: { command: memcached, port: 11211 } }`.")
	}
	for _, field := range at.Children() {
		if !slices.Contains(keys, field.Key()) {
			return field.KeyFault("does not apply to this service.").Then("Use only `%s`.", strings.Join(keys, "`, `"))
		}
	}
	if len(s.Password) >= 100 || !password.MatchString(s.Password) {
		return at.Get("password").Fault("must be under 100 printable ASCII characters.").Then("Use a plain one: it guards nothing but a test's data.")
	}
	return err
}

func (s *Service) settleOwn(at *yamlfile.Node, key string) error {
	if !serviceName.MatchString(s.Name) {
		return at.KeyFault("cannot be a service's name.").Then("Use up to 32 letters, digits, `-` and `_`.")
	}
	if err := settleCommand(&s.Command, at.Get(key)); err != nil {
		return err
	}
	if at.Get("ready").Present() {
		return settleCommand(&s.Ready, at.Get("ready"))
	}
	if s.Port == 0 {
		return at.KeyFault("has no readiness check.").Then("Give the `port` that it listens on, or a `ready` command that succeeds once it is up.")
	}
	return nil
}

func (s *Service) settlePostgres(at *yamlfile.Node) error {
	s.Port, s.User, s.Password = cmp.Or(s.Port, 5432), cmp.Or(s.User, Postgres), cmp.Or(s.Password, Postgres)
	s.Database = cmp.Or(s.Database, s.User)
	for _, field := range [][2]string{{"user", s.User}, {"database", s.Database}} {
		if key, name := field[0], field[1]; !sqlName.MatchString(name) || strings.HasPrefix(name, "pg_") || slices.Contains([]string{"public", "template0", "template1"}, name) {
			return at.Get(key).Fault("cannot be a name in PostgreSQL.").Then("Use up to 63 letters, digits, `_`, `-` and `.`, and no name that PostgreSQL keeps for itself.")
		}
	}
	return nil
}
