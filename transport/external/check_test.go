package external_test

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nkeys"

	"github.com/natron-cm/natron/test/natstest"
	"github.com/natron-cm/natron/test/process"
	"github.com/natron-cm/natron/transport/external"
	"github.com/natron-cm/natron/transport/pki"
)

type site struct {
	*natstest.Server
	t       *testing.T
	options external.Options
}

func newSite(t *testing.T) *site {
	dir := filepath.Join(t.TempDir(), "pki")
	s := &site{Server: natstest.New(t).Provide(dir), t: t}
	key, err := pki.ReadKey(filepath.Join(dir, "cluster.pem"), 1)
	if err != nil {
		t.Fatal(err)
	}
	s.options = external.Options{
		Servers: []string{s.Address()}, Key: key.Key, CAFile: filepath.Join(dir, "ca.crt"), Replicas: 1, Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
	}
	return s
}

func editing(file string, pairs ...string) func(*site) {
	return func(s *site) {
		for i := 0; i < len(pairs); i += 2 {
			s.Edit(file, pairs[i], pairs[i+1])
		}
	}
}

func TestAMasterSaysWhatToChangeOnAServer(t *testing.T) {
	const main, accounts = external.MainFile, external.AccountsFile
	for name, c := range map[string]struct {
		spoil func(*site)
		want  string
	}{
		"nothing":          {func(*site) {}, ""},
		"no callout":       {editing(main, "include callout.conf", ""), "does not ask the masters about its clients"},
		"no accounts":      {editing(main, "include callout.conf", "", "include accounts.conf", ""), "does not know this master's user NATRON_FLEET"},
		"no system user":   {editing(main, "{ include system-user.conf }", ""), "does not know this master's user SYS"},
		"another system":   {editing(main, "system_account: SYS", "system_account: OPS", "accounts {", "accounts {\n OPS {}"), "is not in the NATS server's system account"},
		"swapped accounts": {editing(accounts, "NATRON_FLEET", "X", "NATRON_ENROL", "NATRON_FLEET", "X", "NATRON_ENROL"), "user for NATRON_FLEET in the account NATRON_ENROL"},
		"no JetStream": {func(s *site) {
			editing(accounts, ", jetstream: enabled", "")(s)
			s.Edit(main, "jetstream {\n  sync_interval: always\n}", "")
		}, "NATRON_STORE has no JetStream"},
		"none in the account":   {editing(accounts, ", jetstream: enabled", ""), "NATRON_STORE has no JetStream"},
		"streams for the fleet": {editing(accounts, "NATRON_FLEET {", "NATRON_FLEET { jetstream: enabled,"), "has JetStream in the account NATRON_FLEET"},
		"unsynced":              {editing(main, "sync_interval: always", ""), "set `sync_interval: always`"},
		"small payloads":        {editing(main, "max_payload: 1MB", "max_payload: 512KB"), "only 524288 bytes"},
		"an export":             {editing(accounts, "NATRON_FLEET {", `NATRON_FLEET { exports: [{stream: "to.>"}],`), "exports, imports or mappings in the account NATRON_FLEET"},
		"an import": {editing(accounts, "NATRON_FLEET {", `SHOP { exports: [{stream: "to.>"}] }`+"\n"+`NATRON_FLEET { imports: [{stream: {account: SHOP, subject: "to.>"}}],`),
			"exports, imports or mappings in the account NATRON_FLEET"},
		"a mapping":              {editing(accounts, "NATRON_ENROL {", `NATRON_ENROL { mappings: {a: b},`), "exports, imports or mappings in the account NATRON_ENROL"},
		"certificates unasked":   {editing(main, "verify: optional", ""), "set `verify: optional`"},
		"certificates demanded":  {editing(main, "verify: optional", "verify: true"), "no minion could enrol"},
		"TLS second":             {editing(main, "handshake_first: true", ""), "handshake_first"},
		"too few servers":        {func(s *site) { s.options.Replicas = 3 }, "set cluster_replicas: 1"},
		"another CA for clients": {func(s *site) { s.Edit(main, s.File(external.ClientsFile), s.OwnCertificate()) }, "put client-ca.pem in its ca_file"},
		"another certificate": {func(s *site) {
			own := s.OwnCertificate()
			editing(main, s.File(external.ServerFile), own, s.File(external.ServerFile), own)(s)
		}, "does not show a certificate from this master's CA"},
		"another issuer": {func(s *site) {
			key, _ := nkeys.CreateAccount()
			public, _ := key.PublicKey()
			s.Edit(external.CalloutFile, "issuer:", "issuer: "+public+"\n#")
		}, "does not accept the masters' answers"},
		"routes in the clear": {func(s *site) {
			s.Settings += fmt.Sprintf(`cluster { name: c, listen: "127.0.0.1:%d", routes: ["nats://127.0.0.1:%[1]d"] }`, process.FreePort())
		}, "has routes without TLS"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			c.spoil(s)
			s.Start()
			ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
			defer cancel()
			b, err := external.Start(ctx, s.options)
			if err == nil {
				b.Close()
			}
			if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}
