//go:build unix

package ssh

import (
	"fmt"
	"os"
	"os/user"
	"strconv"
	"strings"
	"testing"

	"github.com/natron-cm/natron/states/engine"
	"github.com/natron-cm/natron/states/statetest"
)

const (
	keyA = "AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
	keyB = "AAAAC3NzaC1lZDI1NTE5AAAAIBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBB"
)

// state writes one that edits the file keys in the work folder, as whoever runs the test.
func state(t *testing.T, function, arguments string) string {
	me, err := user.Current()
	if err != nil {
		t.Skip(err)
	}
	return strings.NewReplacer("<A>", keyA, "<B>", keyB).Replace("x: {" + function + ": [user: " + me.Username + ", config: '@WORK@/keys', " + arguments + "]}")
}

func TestEditsLeaveOtherLinesAlone(t *testing.T) {
	for _, c := range []struct{ name, function, arguments, before, after string }{
		{"the key's own type wins", "ssh_auth.present", "name: <A>, comment: me", "# note\r\nssh-ed25519 <B>", "# note\r\nssh-ed25519 <B>\nssh-ed25519 <A> me\n"},
		{
			"quotes protect spaces and key types", "ssh_auth.present", `name: 'command="ssh-agent \"a, b\"",no-pty ssh-ed25519 <A> two words'`,
			"ssh-ed25519 <A>\n\nssh-ed25519 <A> again\n", `command="ssh-agent \"a, b\"",no-pty ssh-ed25519 <A> two words` + "\n\n",
		},
		{"every line of a key goes", "ssh_auth.absent", "name: <A>", "no-pty ssh-ed25519 <A>\n#ssh-ed25519 <A>\nssh-ed25519 <A> x\n", "#ssh-ed25519 <A>\n"},
		{"manage removes the others", "ssh_auth.manage", "ssh_keys: [<B>]", "ssh-ed25519 <A>\n", "ssh-ed25519 <B>\n"},
		{"a source as Windows saves it", "ssh_auth.present", "source: 'salt://keys', options: [no-pty]", "", "no-pty ssh-ed25519 <A> Zoë\nno-pty ssh-ed25519 <B>\n"},
		{
			"a new host key replaces only that host's", "ssh_known_hosts.present", "name: web, key: <B>, hash_known_hosts: False",
			"db,web ssh-ed25519 <A>\n@revoked web ssh-ed25519 <A>\n", "db ssh-ed25519 <A>\n@revoked web ssh-ed25519 <A>\nweb ssh-ed25519 <B>\n",
		},
		{
			"a placeholder is written as it is", "ssh_known_hosts.present", "name: web, key: PUBLICKEY, enc: ssh-rsa, hash_known_hosts: False",
			"", "web ssh-rsa PUBLICKEY\n",
		},
		{
			"a key replaces a placeholder", "ssh_known_hosts.present", "name: web, key: <B>, hash_known_hosts: False",
			"web ssh-ed25519 TO_DO\n", "web ssh-ed25519 <B>\n",
		},
		{"a port is part of the name", "ssh_known_hosts.absent", "name: web, port: 2222", "web ssh-ed25519 <A>\n[web]:2222 ssh-ed25519 <B>\n", "web ssh-ed25519 <A>\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			fill := strings.NewReplacer("<A>", keyA, "<B>", keyB).Replace
			h := statetest.New(t, map[string]string{"keys": fill("\ufeffssh-ed25519 <A> Zoë\r\n\r\n# note\r\nrestrict ssh-ed25519 <B>")}, Types())
			if err := os.WriteFile(h.Work+"/keys", []byte(fill(c.before)), 0o600); err != nil {
				t.Fatal(err)
			}
			h.Conform(state(t, c.function, c.arguments))
			if got, err := os.ReadFile(h.Work + "/keys"); string(got) != fill(c.after) {
				t.Errorf("got %q (%v)\nwant %q", got, err, fill(c.after))
			}
		})
	}
}

func TestBadKeysAreRefused(t *testing.T) {
	for arguments, want := range map[string]string{
		"name: not*a*key":                          "Invalid public ssh key",
		`name: <A>, comment: "x\nssh-ed25519 <B>"`: "one line",
		`name: <A>, options: ['command="a']`:       "open quote",
		"source: 'salt://damaged'":                 "salt://damaged:2",
	} {
		h := statetest.New(t, map[string]string{"damaged": "# note\nssh-rsa %%%\n"}, Types())
		if r := h.Apply(state(t, "ssh_auth.present", arguments))[0]; r.Status != engine.Failed || !strings.Contains(r.Comment, want) {
			t.Errorf("%s gave %s", arguments, statetest.Describe(r))
		}
	}
}

func TestAPlaceholderCannotAddALineOrAField(t *testing.T) {
	for _, arguments := range []string{
		`key: "KEY\nevil ssh-ed25519 <B>", enc: rsa`, `key: "TO_DO\r", enc: rsa`, `key: "TO_DO <B>", enc: rsa`, `key: "TO_DO\0", enc: rsa`,
		`key: PUBLICKEY, enc: "ssh-rsa <B>"`, `key: <A>, fingerprint: "SHA256:x"`,
	} {
		h := statetest.New(t, nil, Types())
		r := h.Apply(state(t, "ssh_known_hosts.present", "name: web, "+arguments))[0]
		if _, err := os.Stat(h.Work + "/keys"); r.Status != engine.Failed || err == nil {
			t.Errorf("%s gave %s", arguments, statetest.Describe(r))
		}
	}
}

func TestHashingAGivenKeysNameLeavesTheOldFile(t *testing.T) {
	h := statetest.New(t, nil, Types())
	h.Conform(state(t, "ssh_known_hosts.present", "name: web, key: PUBLICKEY, enc: ssh-rsa, fingerprint: '16:27'"))
	hashed, _ := os.ReadFile(h.Work + "/keys")
	old, _ := os.ReadFile(h.Work + "/keys.old")
	info, err := os.Stat(h.Work + "/keys.old")
	if !strings.HasPrefix(string(hashed), "|1|") || string(old) != "web ssh-rsa PUBLICKEY\n" || err != nil || info.Mode() != 0o600 {
		t.Errorf("got %q, and %q with %v (%v)", hashed, old, info, err)
	}
}

func TestOneKeyAmongManyIsStillMended(t *testing.T) {
	for function, c := range map[string]struct{ line, arguments, stale string }{
		"ssh_auth.present":        {"ssh-ed25519 %[2]s u%[1]d\n", "name: %[2]s, comment: u%[1]d", "no-pty ssh-ed25519 %[2]s u%[1]d\n"},
		"ssh_known_hosts.present": {"h%d ssh-ed25519 %s\n", "name: h%d, key: %s, hash_known_hosts: False", "H%[1]d ssh-ed25519 <B>\n"},
	} {
		const keys = 100
		var sls, before, want string
		for i := range keys {
			key := fmt.Sprintf("%s%03d", keyA[:len(keyA)-3], i)
			sls += strconv.Itoa(i) + state(t, function, fmt.Sprintf(c.arguments, i, key)) + "\n"
			before, want = want+fmt.Sprintf(c.stale, i, key), want+fmt.Sprintf(c.line, i, key)
		}
		h := statetest.New(t, nil, Types())
		if err := os.WriteFile(h.Work+"/keys", []byte(strings.ReplaceAll(before, "<B>", keyB)), 0o600); err != nil {
			t.Fatal(err)
		}
		h.Conform(sls)
		if got, err := os.ReadFile(h.Work + "/keys"); string(got) != want {
			t.Errorf("%s left %q, %v", function, got, err)
		}
	}
}
