package natstest

import (
	"crypto/rand"
	"crypto/x509"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/natron-cm/natron/test/process"
	"github.com/natron-cm/natron/transport/pki"
)

// OwnCertificate writes a key, and a self-signed certificate for loopback that has nothing to do with Natron. It returns the path.
func (s *Server) OwnCertificate() string {
	key, err := pki.NewKey()
	s.must(err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour)}
	template.Subject.CommonName = "another"
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	s.must(err)
	path := filepath.Join(s.Dir, "own.pem")
	s.must(pki.Bundle{Key: key, Certificates: []*x509.Certificate{{Raw: der}}}.Write(path))
	return path
}

// NewCluster makes servers with routes to one another, which are not yet running.
func NewCluster(t testing.TB, size int) (servers []*Server) {
	var routes []string
	for range size {
		servers, routes = append(servers, New(t)), append(routes, fmt.Sprint("127.0.0.1:", process.FreePort()))
	}
	certificate := servers[0].OwnCertificate()
	for i, s := range servers {
		s.Settings += fmt.Sprintf("cluster {\n name: theirs\n listen: %q\n routes: [\"nats://%s\"]\n tls { cert_file: %[3]q, key_file: %[3]q, ca_file: %[3]q }\n}\n",
			routes[i], strings.Join(routes, `", "nats://`), certificate)
	}
	return servers
}
