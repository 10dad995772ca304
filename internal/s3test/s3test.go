// Package s3test starts S3 servers for tests. All of them listen on the loopback address.
package s3test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// The bucket that each server starts with, and the dummy credentials that open it.
const (
	Bucket = "experiments"
	KeyID  = "test-key-id"
	Secret = "test-secret-key"
)

// Server is the endpoint of a running server, such as http://127.0.0.1:8333.
type Server string

// Location returns the address of a store under a prefix of the server's bucket.
func (s Server) Location(prefix string) string {
	return "s3://" + Bucket + "/" + (&url.URL{Path: prefix}).EscapedPath() + "?endpoint=" + string(s) + "&use_path_style=true"
}

// Env returns the variables that keep an S3 client from the user's credentials and from the
// instance metadata service. Starting a server sets them in this process too.
func Env() []string {
	return []string{
		"AWS_ACCESS_KEY_ID=" + KeyID, "AWS_SECRET_ACCESS_KEY=" + Secret, "AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
}

var isolate = sync.OnceFunc(func() {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			_ = os.Unsetenv(name)
		}
	}
	for _, variable := range Env() {
		name, value, _ := strings.Cut(variable, "=")
		_ = os.Setenv(name, value)
	}
})

// Fake starts a server in this process that keeps its objects in memory.
// Each request passes through the given wrappers first.
func Fake(t testing.TB, wrappers ...func(http.Handler) http.Handler) Server {
	t.Helper()
	isolate()
	backend := s3mem.New()
	if err := backend.CreateBucket(Bucket); err != nil {
		t.Fatal(err)
	}
	handler := gofakes3.New(backend).Server()
	for _, wrap := range wrappers {
		handler = wrap(handler)
	}
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return Server(server.URL)
}
