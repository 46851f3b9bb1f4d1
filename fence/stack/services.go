package stack

import (
	"context"
	"errors"
	"slices"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// Service is a server that starts afresh in each sandbox that runs tests.
type Service struct {
	sandbox.Service
	// Remedy is set for one of the host's servers, whose failure is no tree's doing.
	Remedy string
	// UnderTest is set for one that is the repository's own code, which the work may be to mend.
	UnderTest bool
}

type pauseKey struct{}

// WithPause returns a context through which Pause stops the caller's clock.
func WithPause(ctx context.Context, pause func() (resume func())) context.Context {
	return context.WithValue(ctx, pauseKey{}, pause)
}

// Pause stops the clock of whoever follows a run, if anyone does, for a wait that is no test's.
func Pause(ctx context.Context) (resume func()) {
	if pause, ok := ctx.Value(pauseKey{}).(func() func()); ok {
		return pause()
	}
	return func() {}
}

// RunBesideServices is Run for a writer's command. It goes on without a service
// that does not come up, as the writer may need the command to mend it.
func (h *Host) RunBesideServices(ctx context.Context, dir string, spec sandbox.Spec) (sandbox.Result, error) {
	spec.Services = h.services(true)
	return h.Run(ctx, dir, spec)
}

func (h *Host) runWithServices(ctx context.Context, dir string, spec sandbox.Spec) (sandbox.Result, error) {
	spec.Services = h.services(false)
	if len(spec.Services) > 0 {
		spec.ServicesUp = Pause(ctx)
	}
	result, err := h.Run(ctx, dir, spec)
	down, ok := errors.AsType[*sandbox.ServiceError](err)
	if !ok {
		return result, err
	}
	i := slices.IndexFunc(h.Services, func(s Service) bool { return s.Name == down.Name })
	if i >= 0 && h.Services[i].Remedy != "" {
		return result, fault.New("The service `%s` did not come up: %s.", down.Name, down.Reason).Then("%s", h.Services[i].Remedy).With(down.Output)
	}
	return result, &StepFailure{Step: "the service `" + down.Name + "`", How: "did not come up: " + down.Reason, Output: down.Output, Service: i < 0 || !h.Services[i].UnderTest}
}

func (h *Host) services(optional bool) []sandbox.Service {
	var services []sandbox.Service
	for _, s := range h.Services {
		if s.Optional = optional; s.Remedy == "" {
			s.Dir, s.Env = Checkout, h.variables()
		}
		services = append(services, s.Service)
	}
	return services
}
