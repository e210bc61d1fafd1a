package accounts

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/command/commandtest"
)

type exchanges = []commandtest.Exchange

func everyChange() []Change {
	return []Change{
		AddGroup{Name: "crew", GID: new(3000)},
		AddUser{Name: "ann", UID: new(1500), Group: &Group{Name: "crew"}, Groups: []string{"wheel", "video"}, Shell: "/bin/sh", Gecos: "Ann", CreateHome: true},
		AddUser{Name: "bot", System: true, OwnGroup: new(true), Home: "/srv/bot"},
		SetHash{Name: "ann", Hash: "$6$s$h"}, SetLock{Name: "ann", Locked: true}, SetHash{Name: "bot"},
		SetMember{Group: "video", User: "ann"}, DeleteUser{Name: "ann", Purge: true}, DeleteGroup{Name: "crew"},
	}
}

func TestFreeBSDAccountsGoThroughPw(t *testing.T) {
	w := host.New(host.Platform{Kernel: "FreeBSD"}, commandtest.Expect(t, exchanges{
		{Command: "pw groupadd -n crew -g 3000"},
		{Command: "pw useradd -n ann -u 1500 -g crew -G wheel,video -s /bin/sh -c Ann -m"},
		{Command: "pw useradd -n bot -d /srv/bot"},
		{Command: "pw usermod -n ann -H 0", Stdin: "$6$s$h\n"},
		{Command: "pw lock ann"},
		{Command: "pw usermod -n bot -w none"},
		{Command: "pw groupmod -n video -d ann"},
		{Command: "pw userdel -n ann -r"},
		{Command: "pw groupdel -n crew"},
		{Command: "pw usermod -n bot -s /bin/csh -L daemon"},
		{Command: "pw usermod -n bot -e 0"},
	}...))
	more := []Change{ModifyUser{Name: "bot", Shell: new("/bin/csh"), Class: new("daemon")}, SetLimit{Name: "bot", Limit: Expire, To: -1}}
	if err := Apply(t.Context(), w, append(everyChange(), more...)...); err != nil {
		t.Fatal(err)
	}
}

func TestBusyBoxCreatesAndRemovesButCannotModify(t *testing.T) {
	script := commandtest.Expect(t, exchanges{
		{Command: "addgroup -g 3000 crew"},
		{Command: "adduser -D -g Ann -u 1500 -G crew -s /bin/sh ann"},
		{Command: "addgroup ann wheel"},
		{Command: "addgroup ann video"},
		{Command: "addgroup -S bot"},
		{Command: "adduser -D -g  -G bot -h /srv/bot -S -H bot"},
		{Command: "chpasswd -e", Stdin: "ann:$6$s$h\n"},
		{Command: "passwd -l ann"},
		{Command: "passwd -d bot"},
		{Command: "delgroup ann video"},
		{Command: "deluser --remove-home ann"},
		{Command: "delgroup crew"},
	}...)
	script.Missing = []string{"useradd"}
	w := host.New(host.Platform{Kernel: "Linux"}, script)
	if err := Apply(t.Context(), w, everyChange()...); err != nil {
		t.Fatal(err)
	}
	if err := Apply(t.Context(), w, ModifyUser{Name: "bot", Shell: new("/bin/sh")}); err == nil || !strings.Contains(err.Error(), "shadow package") {
		t.Errorf("modifying a user gave %v", err)
	}
}

func TestTextThatWouldBreakAnAccountFileRunsNothing(t *testing.T) {
	w := host.New(host.Platform{Kernel: "Linux"}, commandtest.Expect(t))
	for _, bad := range []Change{
		AddUser{Name: "-o"}, AddUser{Name: "a", Gecos: "x:0"}, AddUser{Name: "a", Groups: []string{"b,sudo"}}, AddGroup{},
		SetHash{Name: "a", Hash: "secret\nroot:x"}, ModifyUser{Name: "a", NewName: new("+")}, SetMember{Group: "g", User: "-M"},
	} {
		if err := Apply(t.Context(), w, AddGroup{Name: "fine"}, bad); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%+v gave %v", bad, err)
		}
	}
}

func TestDirectoryAccountsAreAskedForOnce(t *testing.T) {
	h := host.New(host.Platform{Kernel: "Linux"}, commandtest.Expect(t, exchanges{
		{Command: "getent passwd Remote.User", Stdout: "remote.user:*:70001:70000:R:/home/r:/bin/sh\n"},
		{Command: "getent passwd no.such.user", Code: 2},
	}...)).Reader
	for range 3 {
		if u, found, err := LookupUser(t.Context(), h, "Remote.User"); !found || err != nil || u.UID != 70001 {
			t.Errorf("got %+v, %v, %v", u, found, err)
		}
		if _, err := RequireUser(t.Context(), h, "no.such.user"); !host.IsAbsent(err) {
			t.Errorf("a missing user gave %v", err)
		}
	}
}

func TestAccountFilesAreReadAsLibcReadsThem(t *testing.T) {
	groups := parseTable("# note\n\nwheel:*:0:root,ann\n+:::\nbroken\nroot:*:0\nwheel:*:9:\nlast:x:7:bo", parseGroup)
	want := []Group{{"wheel", "*", 0, []string{"root", "ann"}}, {"root", "*", 0, []string{}}, {"last", "x", 7, []string{"bo"}}}
	if diff := cmp.Diff(want, groups.entries); diff != "" {
		t.Error(diff)
	}
	got, _ := parseShadow(host.Platform{Kernel: "FreeBSD"}, strings.Split("ann:$6$h:1001:1001:staff:0:1900000000:Ann:/home/ann:/bin/sh", ":"))
	if diff := cmp.Diff(Shadow{"ann", "$6$h", "staff", map[Limit]int{ChangeBy: 0, Expire: 1900000000}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAPredictionIsSeenOnlyOnceItIsForeseen(t *testing.T) {
	h := host.New(host.Platform{Kernel: "Linux"}, command.System{}).Reader
	effect, err := Predict(t.Context(), h, AddUser{Name: "natron-a", OwnGroup: new(true)}, AddUser{Name: "natron-b", OwnGroup: new(true), Groups: []string{"natron-a"}})
	if _, found, _ := LookupUser(t.Context(), h, "natron-b"); err != nil || found {
		t.Fatalf("found: %v, error: %v", found, err)
	}
	effect.Foresee(h)
	a, _, _ := LookupUser(t.Context(), h, "natron-a")
	b, _, _ := UserByID(t.Context(), h, a.UID+1)
	if groups, err := GroupNames(t.Context(), h, b); err != nil || strings.Join(groups, " ") != "natron-a natron-b" {
		t.Errorf("%+v is in %v (%v)", b, groups, err)
	}
}

func TestHashesAreThoseOfCrypt(t *testing.T) {
	for _, hash := range []string{
		"$1$saltsalt$QgbQ7EUpcKNQTLgSVL4qr/",
		"$5$salt$6IzlsZZm891jmBvsNbZmjquuGNaCmclsWan6h1JzIt8",
		"$6$salt$32h/ATFxF5dEb5jXzWY/Wt0vFX30uqSYSJlncpnBVK9IOUjrUjkAlyx7059Q0O8ZEEc9KOCe9lDoITNv3wOEh1",
		"$6$rounds=1000$salt$DNnGWyR87BHJVRF4CRGX3CANxtuzsozxbUHU2oqG.Z1zRdeS2SXx3K.zowU3vArlEsvyG6OqsJ.SzTjyDd7Ec.",
		"$y$j9T$saltsaltsaltsalt$OGbOTpSHCC13QyKGHzY7xdZFyFP2xF9Xk2ES5I6oI11",
		"$2b$04$abcdefghijklmnopqrstuum174eFeoTj0DHmtuueFaS3Wde4P7wHG",
	} {
		if !PasswordMatches("pässword", hash) || PasswordMatches("password", hash) {
			t.Errorf("%s is misjudged", hash)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		password := rapid.String().Draw(t, "password")
		hash, err := HashPassword(password, rapid.SampledFrom([]string{"md5", "sha256", "sha512"}).Draw(t, "algorithm"), "")
		if err != nil || !PasswordMatches(password, hash) {
			t.Fatalf("%s, %v", hash, err)
		}
	})
}
