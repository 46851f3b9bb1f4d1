package sandbox_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/fencepost/fencepost/internal/sandbox"
)

func beside(script string, services ...sandbox.Service) sandbox.Spec {
	spec := shell(script)
	for _, service := range services {
		if service.Name = "server"; service.Patience == 0 {
			service.Patience = time.Minute
		}
		spec.Services = append(spec.Services, service)
	}
	return spec
}

func TestAServiceIsApartFromTheProgramAndDiesWithIt(t *testing.T) {
	script, alive := daemon()
	spec := beside(`cat - /tmp/seen `+sandbox.ServiceFolder+`/server.log; echo "$OWN"`,
		sandbox.Service{Command: script + `; echo "$THEIRS-$OWN" >/tmp/seen; : >/tmp/ready; sleep 600`, Ready: "test -e /tmp/ready", Env: []string{"THEIRS=service"}})
	spec.Env, spec.Stdin = []string{"OWN=program"}, strings.NewReader("input\n")
	expect(t, spec, "input\nservice-\nup\nprogram\n")
	if n := alive(); n > 0 {
		t.Errorf("%d of the service's processes outlived the step", n)
	}
}

func TestAServiceThatDoesNotComeUpStopsTheStep(t *testing.T) {
	for want, service := range map[string]sandbox.Service{
		"status 3 broken":                  {Command: "echo broken; exit 3", Port: 4000},
		"1s Nothing listens on port 4000.": {Command: "true", Port: 4000, Patience: time.Second},
		"within 1s":                        {Command: "sleep 600", Ready: "sleep 600", Patience: time.Second},
	} {
		output := sandbox.NewCapture(1000)
		spec := beside("echo ran", service)
		spec.Stdout = output
		_, err := box(t).Run(t.Context(), spec)
		if down, ok := errors.AsType[*sandbox.ServiceError](err); !ok || !strings.Contains(down.Reason+" "+down.Output, want) || output.String() != "" {
			t.Errorf("want %q, got %#v and %q", want, down, output)
		}
	}
}

func TestLimitsHoldWhileAServiceStarts(t *testing.T) {
	spec := beside("true", sandbox.Service{Command: "cat /dev/zero; sleep 600", Ready: "false"})
	spec.Limits.Disk = megabyte
	if result, _ := run(t, spec); result.Exceeded != sandbox.DiskLimit {
		t.Errorf("%+v", result)
	}
}
