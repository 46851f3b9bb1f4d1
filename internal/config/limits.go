package config

import (
	"reflect"
	"slices"
	"time"

	"github.com/fencepost/fencepost/internal/sandbox"
	"github.com/fencepost/fencepost/internal/writ"
	"github.com/fencepost/fencepost/internal/yamlfile"
)

// Limits are what no writ or repository can exceed.
type Limits struct {
	Bounds  writ.Bounds    // a zero field caps nothing
	Sandbox sandbox.Limits // a zero field is the sandbox's default
}

type limitsSection struct {
	Rounds    int           `yaml:"rounds"`
	Cost      float64       `yaml:"cost"`
	WallClock time.Duration `yaml:"wall_clock"`
	SuiteTime time.Duration `yaml:"suite_time"`
	Memory    yamlfile.Size `yaml:"memory"`
	Processes int           `yaml:"processes"`
	Disk      yamlfile.Size `yaml:"disk"`
	Output    yamlfile.Size `yaml:"output"`
}

func (l limitsSection) limits() Limits {
	return Limits{
		Bounds: writ.Bounds{Rounds: l.Rounds, Cost: l.Cost, WallClock: l.WallClock},
		Sandbox: sandbox.Limits{
			Time: l.SuiteTime, Memory: int64(l.Memory), Processes: l.Processes,
			Disk: int64(l.Disk), Output: int64(l.Output),
		},
	}
}

// refuseZeros is for a section of limits, where zero stands for one that is not set. Whoever
// writes a zero means to allow nothing, or everything, and must not get the other.
func refuseZeros(section any, at *yamlfile.Node, except ...string) error {
	for field, value := range reflect.ValueOf(section).Fields() {
		if key := field.Tag.Get("yaml"); at.Get(key).Present() && value.IsZero() && !slices.Contains(except, key) {
			return at.Get(key).Fault("must be more than zero.").Then("Raise it, or remove the line.")
		}
	}
	return nil
}
