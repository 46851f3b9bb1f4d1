package runner_test

import (
	"strings"
	"testing"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/standin/model"
)

func TestAWritersCommandsHaveTheServicesAndItsFileToolsDoNot(t *testing.T) {
	settings := must(config.ParseRepository([]byte("services: {marker: {command: echo serving >/tmp/up, ready: test -s /tmp/up}}")))
	solve := "test -s /tmp/up && " + adding(sum)

	t.Run("command", func(t *testing.T) {
		tr := newTrial(t, script(solve))
		tr.Settings.Services = settings.Services
		tr.run(t.Context(), t, fence.Done, fence.Done)
	})
	t.Run("builtin", func(t *testing.T) {
		server := scripted(t, model.Do(model.Tool("read", model.Args{"path": "/tmp/up"})), command(solve), commitReady)
		tr := newTrial(t, server.Holder(model.Messages))
		tr.Settings.Services = settings.Services
		tr.run(t.Context(), t, fence.Done, fence.Done)
		if read := server.Requests()[1].Last().String(); strings.Contains(read, "serving") {
			t.Errorf("a service ran beside a file tool: %s", read)
		}
	})
}
