package git_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/fencepost/fencepost/internal/git"
)

func TestNobodyIsAskedForAPassword(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	dialog := filepath.Join(t.TempDir(), "dialog")
	if err := os.WriteFile(dialog, []byte("#!/bin/sh\ntouch \"$0.shown\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GIT_ASKPASS", dialog)
	t.Setenv("SSH_ASKPASS", dialog)

	repo, err := git.Init(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if err := repo.Fetch(t.Context(), git.Remote{URL: server.URL, Token: "lapsed"}, "main"); err == nil {
		t.Error("the fetch succeeded")
	}
	if _, err := os.Stat(dialog + ".shown"); err == nil {
		t.Error("git asked for a password")
	}
}
