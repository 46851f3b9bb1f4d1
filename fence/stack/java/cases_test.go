package java_test

import (
	"testing"

	"github.com/fencepost/fencepost/fence/fencetest"
)

func TestCases(t *testing.T) { fencetest.Run(t, "testdata/*.txtar") }
