package external

import (
	"crypto/ecdsa"
	"fmt"
	"path"
	"strings"

	"github.com/natron-cm/natron/transport/pki"
)

// The files that the servers need. Only ServerFile is secret.
const (
	MainFile       = "natron.conf" // Includes the next three. A server that has other tenants includes those itself.
	AccountsFile   = "accounts.conf"
	SystemUserFile = "system-user.conf"
	CalloutFile    = "callout.conf"
	ServerFile     = "server.pem"
	ClientsFile    = "client-ca.pem"
)

// The timeouts are longer than a client's own, so one that finds no master is not told that it is refused.
const mainText = `# Natron's settings for a NATS server that serves nothing else. Include this file in each server's configuration.
ping_interval: "20s"
max_payload: 1MB

tls {
  cert_file: %[1]s
  key_file: %[1]s
  # Clients only. Never trust this CA for routes: it signs every minion's certificate.
  ca_file: %[2]s
  verify: optional
  handshake_first: true
  min_version: "1.3"
  timeout: 35
}

jetstream {
  sync_interval: always
}

system_account: SYS
accounts {
  SYS { users: [ { include ` + SystemUserFile + ` } ] }
  include ` + AccountsFile + `
}

authorization {
  timeout: 35
  include ` + CalloutFile + `
}
`

const accountsText = `# Natron's accounts. Include this file in the accounts block. Give them no other users, exports or imports.
%s { users: [ { nkey: %s } ] }
%s { users: [ { nkey: %s } ] }
%s { users: [ { nkey: %s } ], jetstream: enabled }
%s { users: [ { nkey: %s } ] }
`

const systemUserText = `# The masters' user in the system account, with which they check the servers, and list and close connections.
nkey: %s
permissions {
  publish: [ "%s" ]
  subscribe: [ "%s" ]
}
`

const calloutText = `# Include this file in the authorization block. Users that are listed in an account never reach the callout.
auth_callout {
  issuer: %s
  account: %s
  auth_users: [ %s ]
  allowed_accounts: [ %[2]s ]
}
`

// Setup makes the servers' files, by name. The identity is the key and chain that clients are to be shown,
// and folder is where the servers will have the files.
func Setup(clusterKey *ecdsa.PrivateKey, identity pki.Bundle, folder string) (map[string][]byte, error) {
	k, err := deriveKeys(clusterKey)
	if err != nil {
		return nil, err
	}
	server, err := identity.Encode()
	if err != nil {
		return nil, err
	}
	// Earlier CAs too, as operators keep their certificates through a rotation. The callout refuses what is out of date.
	clients, err := pki.Bundle{Certificates: identity.Certificates[1:]}.Encode()
	var users []any
	for _, a := range ownAccounts() {
		users = append(users, a, k.users[a].public)
	}
	requests := []string{pingSubject, userInfoSubject}
	for _, kind := range []string{varz, accountz, connz, kickz} {
		requests = append(requests, serverSubject("*", kind))
	}
	heard := []string{inboxPrefix + ".>", eventSubject(fleet, "*"), eventSubject(applicants, "*")}
	return map[string][]byte{
		ServerFile: server, ClientsFile: clients,
		MainFile:       fmt.Appendf(nil, mainText, quote(path.Join(folder, ServerFile)), quote(path.Join(folder, ClientsFile))),
		AccountsFile:   fmt.Appendf(nil, accountsText, users...),
		SystemUserFile: fmt.Appendf(nil, systemUserText, k.users[system].public, strings.Join(requests, `", "`), strings.Join(heard, `", "`)),
		CalloutFile:    fmt.Appendf(nil, calloutText, k.issuer.public, callout, k.users[callout].public),
	}, err
}

// quote makes a string of the servers' configuration language, which has few of Go's escapes.
func quote(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`).Replace(text) + `"`
}
