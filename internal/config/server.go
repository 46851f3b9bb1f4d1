package config

import (
	"cmp"
	"strings"
	"time"

	"github.com/fencepost/fencepost/internal/yamlfile"
)

const (
	// DefaultLease is how long a worker may be silent before the others take over its jobs.
	DefaultLease  = 10 * time.Second
	shortestLease = 2 * time.Second

	leastInstallationJobs = 8
)

// Server is how the App shares out work, money and disk. A limit that is zero limits nothing.
type Server struct {
	MetricsListen string // empty serves no metrics
	Drain         time.Duration
	Lease         time.Duration

	DailyCost             float64 // in dollars, over any 24 hours
	InstallationDailyCost float64
	InstallationJobs      int // how many of one installation's jobs may run or be next in line
	WritesAnHour          int // comments, reviews and pull requests, for each installation

	Mirrors, Cache int64 // in bytes
	Reserve        int64 // the free space below which no job starts
}

type serverSection struct {
	MetricsListen         string        `yaml:"metrics_listen"`
	Drain                 time.Duration `yaml:"drain"`
	Lease                 time.Duration `yaml:"lease"`
	DailyCost             float64       `yaml:"daily_cost"`
	InstallationDailyCost float64       `yaml:"installation_daily_cost"`
	InstallationJobs      int           `yaml:"installation_jobs"`
	WritesAnHour          int           `yaml:"writes_an_hour"`
	Mirrors               yamlfile.Size `yaml:"mirrors"`
	Cache                 yamlfile.Size `yaml:"cache"`
	Reserve               yamlfile.Size `yaml:"reserve"`
}

var defaultServer = serverSection{
	Drain: 20 * time.Second, Lease: DefaultLease, DailyCost: 100,
	WritesAnHour: 500, // GitHub's own limit
	Mirrors:      20 << 30, Cache: 20 << 30, Reserve: 256 << 20,
}

func (s serverSection) server(o *Operator, at *yamlfile.Node) (Server, error) {
	if s.MetricsListen != "" {
		if err := checkAddress(s.MetricsListen, at.Get("metrics_listen")); err != nil {
			return Server{}, err
		}
		if s.MetricsListen == o.Listen && !strings.HasSuffix(o.Listen, ":0") {
			return Server{}, at.Get("metrics_listen").Fault("is the same as `listen`.").Then("Give the metrics a port that the public cannot reach.")
		}
	}
	if s.Lease < shortestLease {
		return Server{}, at.Get("lease").Fault("must be at least %s.", shortestLease).Then("Lengthen it, or remove the line.")
	}
	if err := refuseZeros(s, at, "metrics_listen", "drain", "reserve"); err != nil {
		return Server{}, err
	}
	return Server{
		MetricsListen: s.MetricsListen, Drain: s.Drain, Lease: s.Lease,
		DailyCost: s.DailyCost, InstallationDailyCost: s.InstallationDailyCost,
		InstallationJobs: cmp.Or(s.InstallationJobs, max(o.Workers, leastInstallationJobs)), WritesAnHour: s.WritesAnHour,
		Mirrors: int64(s.Mirrors), Cache: int64(s.Cache), Reserve: int64(s.Reserve),
	}, nil
}
