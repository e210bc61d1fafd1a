//go:build unix

package fleet

import (
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/ca"
	"github.com/natron-cm/natron/master/records"
	"github.com/natron-cm/natron/minion/enrol"
	"github.com/natron-cm/natron/test/process"
	"github.com/natron-cm/natron/transport/external"
	"github.com/natron-cm/natron/transport/pki"
)

const (
	textSecret   = "plum-4417-é'\"x"
	binarySecret = "\x00\xff\xfequince\r\n\x80-9921"
)

// vault is a real server that holds both secrets, in KV 2 at secret/db and in KV 1 at old/db.
type vault struct {
	t        *testing.T
	url, dir string
}

func startVault(t *testing.T) *vault {
	if _, err := exec.LookPath("vault"); err != nil {
		t.Skip("needs the vault program")
	}
	address := fmt.Sprint("127.0.0.1:", process.FreePort())
	process.FreePort() // Vault takes the next one too.
	v := &vault{t: t, url: "https://" + address, dir: t.TempDir()}
	server := v.command("server", "-dev-tls", "-dev-tls-cert-dir="+v.dir, "-dev-no-store-token", "-dev-root-token-id=root", "-dev-listen-address="+address)
	server.Env = []string{"HOME=" + v.dir, "AWS_EC2_METADATA_DISABLED=true"}
	must(t, server.Start())
	t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	fields := []string{"password=" + textSecret, "blob=" + base64.StdEncoding.EncodeToString([]byte(binarySecret))}
	process.Eventually(t, "Vault takes a secret", func() bool {
		return v.command(append([]string{"kv", "put", "-mount=secret", "db"}, fields...)...).Run() == nil
	})
	v.do("secrets", "enable", "-path=old", "-version=1", "kv")
	v.do(append([]string{"write", "old/db"}, fields...)...)
	write(t, v.dir+"/db.hcl", `path "secret/data/db" { capabilities = ["read"] }`+"\n"+`path "old/db" { capabilities = ["read"] }`)
	v.do("policy", "write", "db", v.dir+"/db.hcl")
	return v
}

func (v *vault) command(words ...string) *exec.Cmd {
	cmd := exec.Command("vault", words...)
	cmd.Env = []string{"HOME=" + v.dir, "VAULT_ADDR=" + v.url, "VAULT_TOKEN=root", "VAULT_CACERT=" + v.dir + "/vault-ca.pem"}
	return cmd
}

func (v *vault) do(words ...string) string {
	v.t.Helper()
	out, err := v.command(words...).CombinedOutput()
	if err != nil {
		v.t.Fatalf("vault %s: %v\n%s", words, err, out)
	}
	return string(out)
}

// serve points a host at the server.
func (v *vault) serve(host *daemon, auth string) {
	write(v.t, host.dir+"/minion.d/vault.conf", fmt.Sprintf("vault: {url: '%s', verify: %s/vault-ca.pem, auth: {%s}}", v.url, v.dir, auth))
}

func (f *fleet) masterPKI() string {
	cfg, err := config.LoadMaster(f.master.dir)
	must(f.t, err)
	return cfg.PKIDir
}

// tap stands between one minion and the master, with the keys of both, and keeps all that passes.
type tap struct {
	mutex sync.Mutex
	heard strings.Builder
}

func (p *tap) Write(data []byte) (int, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.heard.Write(data)
}

func (p *tap) String() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.heard.String()
}

func (f *fleet) tap(t *testing.T, id string) *tap {
	f.minions[id].Stop()
	identity, err := enrol.Obtain(t.Context(), f.config(id), slog.New(slog.DiscardHandler), enrol.Options{NoWait: true})
	must(t, err)
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: []tls.Certificate{*f.serverCertificate()}})
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	p := &tap{}
	relay := func(to, from net.Conn) {
		defer to.Close()
		_, _ = io.Copy(to, io.TeeReader(from, p))
	}
	go func() {
		for host, err := listener.Accept(); err == nil; host, err = listener.Accept() {
			if master, err := tls.Dial("tcp", identity.Address(), identity.TLS()); err == nil {
				go relay(master, host)
				go relay(host, master)
			}
		}
	}()
	write(t, f.minions[id].dir+"/minion.d/tap.conf", fmt.Sprint("master_port: ", listener.Addr().(*net.TCPAddr).Port))
	f.minions[id].start()
	process.Eventually(t, "a job passes the tap", func() bool { return describe(f.exec(id, "test.ping")[id]) == "True" })
	return p
}

const secretStates = `
{{ grains.home }}/out/text:
  file.managed: [contents_pillar: 'db:password', contents_newline: False, makedirs: True]
{{ grains.home }}/out/blob:
  file.managed:
    - contents: !deferred [vault.read_secret, old/db, blob, {base64: True}]
    - makedirs: True
{{ grains.home }}/out/conf:
  file.managed: [source: 'salt://conf', template: jinja, makedirs: True]
leak:
  cmd.run: [name: 'cd {{ grains.home }}/out && cat text blob conf && base64 text']
plain:
  test.succeed_with_changes
`

func TestSecretsFromVaultNeverLeaveTheHost(t *testing.T) {
	v := startVault(t)
	f := startMaster(t, "auto_accept: true\nlog_level: debug")
	f.write("pillar/top.sls", "base: {'*': [db]}")
	f.write("pillar/db.sls", "db:\n  password: !deferred [vault.read_secret, secret/db, password]\n  unused: !deferred [vault.read_secret, secret/none]")
	f.write("srv/main.sls", secretStates)
	f.write("srv/conf", "{% do salt.log.error(pillar.db.password) %}{{ pillar.db.password | length }} {{ {'p': pillar.db.password} | json }}\n")
	for _, id := range []string{"db1", "web1"} {
		host := f.minion(id, id)
		write(t, host.dir+"/csr_attributes.yaml", "extension_requests: {pp_role: "+strings.TrimSuffix(id, "1")+"}")
		v.serve(host, "method: cert")
		host.start()
	}
	f.awaitUp("db1", "web1")
	v.do("auth", "enable", "cert")
	v.do("write", "auth/cert/certs/db", "token_policies=db", "required_extensions=1.3.6.1.4.1.34380.1.1.13:db",
		"certificate=@"+filepath.Join(f.masterPKI(), ca.CertificateFile))
	bus := f.tap(t, "db1")

	first := f.exec("*", "state.apply", "main")
	for name, want := range map[string]string{"text": textSecret, "blob": binarySecret, "conf": `14 {"p": "plum-4417-é'\"x"}` + "\n"} {
		got, err := os.ReadFile(f.path("hosts/db1/out", name))
		if info, _ := os.Stat(f.path("hosts/db1/out", name)); err != nil || string(got) != want || info.Mode() != 0o600 {
			t.Fatalf("%s holds %q, %v\n%s", name, got, err, describe(first["db1"]))
		}
	}
	refused := describe(first["web1"])
	for _, part := range []string{"secret/db", "old/db", "cert auth", "login failed", "'result': True"} {
		if !strings.Contains(refused, part) || first["web1"].Result.Retcode == 0 || exists(f.path("hosts/web1/out")) {
			t.Errorf("want %q, and nothing written, from the other role: %s", part, refused)
		}
	}

	v.do("kv", "put", "secret/db", "password=damson-7302")
	printed := value.Repr(first["db1"].Result.Value)
	for _, words := range [][]string{
		{"state.apply", "main"}, {"pillar.items", "unmask=True"}, {"pillar.get", "db:password", "unmask=True"},
		{"vault.read_secret", "old/db"}, {"state.show_sls", "main"},
	} {
		printed += describe(f.exec("db1", words...)["db1"])
	}
	if got, _ := os.ReadFile(f.path("hosts/db1/out/text")); string(got) != "damson-7302" {
		t.Errorf("after the secret changed the file holds %q", got)
	}
	if !strings.Contains(bus.String(), "vault.read_secret") || !strings.Contains(f.minions["db1"].Log(), "********") {
		t.Error("the tap or the log is not where secrets would show")
	}
	places := map[string]string{"the bus": bus.String(), "the answers": printed}
	must(t, filepath.WalkDir(f.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && filepath.Dir(path) != f.path("hosts/db1/out") {
			data, _ := os.ReadFile(path)
			places[path] = string(data)
		}
		return nil
	}))
	for place, text := range places {
		for _, trace := range []string{"plum-4417", "quince", "damson", base64.StdEncoding.EncodeToString([]byte("plum-4417")), base64.StdEncoding.EncodeToString([]byte(binarySecret))} {
			if at := strings.Index(text, trace); at >= 0 {
				t.Errorf("%s holds a secret: %q", place, text[max(0, at-80):at+len(trace)])
			}
		}
	}
}

func TestEveryVaultLoginWorks(t *testing.T) {
	v := startVault(t)
	sts := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.Header.Get("Authorization"), "Credential=AKIDEXAMPLE/") {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Type", "text/xml")
		fmt.Fprint(w, `<GetCallerIdentityResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><GetCallerIdentityResult>`+
			`<Arn>arn:aws:iam::123456789012:user/db</Arn><UserId>AIDAEXAMPLE</UserId><Account>123456789012</Account>`+
			`</GetCallerIdentityResult></GetCallerIdentityResponse>`)
	}))
	defer sts.Close()
	t.Setenv("AWS_ACCESS_KEY_ID", "AKIDEXAMPLE")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "example")
	t.Setenv("VAULT_TOKEN", "root") // An operator's token is never the host's.
	v.do("auth", "enable", "aws")
	v.do("write", "auth/aws/config/client", "sts_endpoint="+sts.URL, "iam_endpoint="+sts.URL, "endpoint="+sts.URL, "iam_server_id_header_value=vault.test")
	v.do("write", "auth/aws/role/db", "auth_type=iam", "resolve_aws_unique_ids=false", "bound_iam_principal_arn=arn:aws:iam::123456789012:user/db", "token_policies=db")
	v.do("auth", "enable", "-path=hosts", "approle")
	v.do("write", "auth/hosts/role/db", "token_policies=db", "role_id=db-role")
	write(t, v.dir+"/secret-id", v.do("write", "-f", "-field=secret_id", "auth/hosts/role/db/secret-id")+"\r\n")
	write(t, v.dir+"/token", v.do("token", "create", "-policy=db", "-field=token"))
	write(t, v.dir+"/weak", v.do("token", "create", "-policy=default", "-field=token"))

	f := startMaster(t, "auto_accept: true")
	f.write("srv/main.sls", "{{ grains.home }}/text:\n  file.managed:\n    - contents: !deferred [vault.read_secret, secret/db, password]")
	for id, auth := range map[string]string{
		"approle": "method: approle, mount: hosts, role_id: db-role, secret_id_file: " + v.dir + "/secret-id",
		"iam":     "method: aws, role: db, server_id: vault.test",
		"token":   "method: token, token_file: " + v.dir + "/token",
		"weak":    "method: token, token_file: " + v.dir + "/weak",
	} {
		host := f.minion(id, id)
		v.serve(host, auth)
		host.start()
	}
	f.awaitUp("approle", "iam", "token", "weak")
	f.exec("*", "state.apply", "main").want(t, "approle", "{*'result': True", "iam", "{*'result': True", "token", "{*'result': True",
		"weak", "failed: *cannot read secret/db from Vault at "+v.url+", with token auth: 403")
	for _, id := range []string{"approle", "iam", "token"} {
		if got, err := os.ReadFile(f.path("hosts", id, "text")); string(got) != textSecret+"\n" {
			t.Errorf("%s wrote %q, %v", id, got, err)
		}
	}
}

func (f *fleet) serverCertificate() *tls.Certificate {
	if f.server != nil {
		server, err := pki.ReadKey(f.server.File(external.ServerFile), 2)
		must(f.t, err)
		return server.TLS()
	}
	authority, err := ca.Open(records.Folders{PKIDir: f.masterPKI()})
	must(f.t, err)
	return authority.Server()
}
