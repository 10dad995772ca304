package temporaltest

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
)

// A Credential is a self-signed certificate for the loopback address, with its key, as PEM files.
type Credential struct {
	Certificate, Key string
}

// NewCredential makes one that no other vouches for.
func NewCredential(t testing.TB) Credential {
	t.Helper()
	public, private, err := ed25519.GenerateKey(rand.Reader)
	must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	c := Credential{filepath.Join(t.TempDir(), "certificate.pem"), filepath.Join(t.TempDir(), "key.pem")}
	must(t, os.WriteFile(c.Certificate, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o600))
	must(t, os.WriteFile(c.Key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	return c
}

// Gateway stands in front of the server as a hosted service's does, and returns its address. It
// speaks TLS with the credential, verifies against the same one any that a client shows, and
// passes on the calls to which admit says OK.
func (s *Server) Gateway(t testing.TB, credential Credential, admit func(*http.Request) codes.Code) string {
	t.Helper()
	pair, err := tls.LoadX509KeyPair(credential.Certificate, credential.Key)
	must(t, err)
	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetUnencryptedHTTP2(true)
	t.Cleanup(transport.CloseIdleConnections)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: s.Address})
	proxy.Transport, proxy.ErrorLog = transport, log.New(io.Discard, "", 0)
	gateway := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if code := admit(r); code == codes.OK {
			proxy.ServeHTTP(w, r)
		} else {
			w.Header().Set("Content-Type", "application/grpc")
			w.Header().Set("Grpc-Status", strconv.Itoa(int(code)))
			w.Header().Set("Grpc-Message", "Request unauthorized.")
		}
	}))
	gateway.EnableHTTP2, gateway.Config.ErrorLog = true, proxy.ErrorLog
	gateway.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.VerifyClientCertIfGiven, ClientCAs: x509.NewCertPool()}
	gateway.TLS.ClientCAs.AddCert(pair.Leaf)
	gateway.StartTLS()
	t.Cleanup(gateway.Close)
	return gateway.Listener.Addr().String()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
