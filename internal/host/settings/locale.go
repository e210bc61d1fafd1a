package settings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/conf"
	"github.com/natron-cm/natron/internal/host/files"
)

const localeGen = "/etc/locale.gen"

type foreseenLocale struct{}

func localeFile(h host.Reader) string {
	if h.Platform.OSFamily == "Debian" {
		return "/etc/default/locale"
	}
	return "/etc/locale.conf"
}

// locale is a name such as de_DE.UTF-8@euro, which may be followed by a character map.
type locale struct{ base, codeset, modifier, charmap string }

func parseLocale(name string) (l locale) {
	name, l.charmap, _ = strings.Cut(strings.TrimSpace(name), " ")
	if at := strings.Index(name, "@"); at >= 0 {
		name, l.modifier = name[:at], name[at:]
	}
	l.base, l.codeset, _ = strings.Cut(name, ".")
	return l
}

// key is the same for en_US.UTF-8 and en_US.utf8, as it is to libc.
func (l locale) key() string {
	return l.base + "." + strings.ToLower(strings.ReplaceAll(l.codeset, "-", "")) + l.modifier
}

func isLocale(name string) func(string) bool {
	key := parseLocale(name).key()
	return func(other string) bool { return parseLocale(other).key() == key }
}

var validLocale = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\w[\w.@-]*( \w[\w.-]*)?$`) })

func checkLocale(name string) error {
	if !validLocale().MatchString(name) {
		return fmt.Errorf("%q is not a valid locale name", name)
	}
	return nil
}

// Locale returns the system's LANG.
func Locale(h host.Reader) (string, error) { return conf.Variable(h, localeFile(h), "LANG") }

// SetLocale returns what sets the system's LANG. Under systemd a missing locale is generated first, as localectl does.
func SetLocale(ctx context.Context, h host.Reader, name string) (generated conf.Changes, err error) {
	if err := checkLocale(name); err != nil {
		return nil, err
	} else if h.Platform.Kernel != "Linux" {
		return nil, errors.New("only Linux has a system locale; FreeBSD sets one for each class in /etc/login.conf")
	}
	set, err := conf.SetVariable(h, localeFile(h), "LANG="+strings.Fields(name)[0])
	if err == nil && len(set) > 0 && h.Platform.Init == "systemd" {
		generated, err = GenerateLocale(ctx, h, name)
	}
	return append(generated, set...), err
}

// Locales lists those that can be used.
func Locales(ctx context.Context, h host.Reader) ([]string, error) {
	return conf.AskLines(ctx, h, "locale", "-a")
}

// HasLocale reports whether a locale can be used.
func HasLocale(ctx context.Context, h host.Reader, name string) (bool, error) {
	if _, found := conf.Foreseen[foreseenLocale](h, parseLocale(name).key()); found {
		return true, nil
	}
	all, err := Locales(ctx, h)
	return slices.ContainsFunc(all, isLocale(name)), err
}

// GenerateLocale returns what makes a locale usable, and lists it in locale.gen so that it outlives an upgrade of libc.
func GenerateLocale(ctx context.Context, h host.Reader, name string) (conf.Changes, error) {
	if err := checkLocale(name); err != nil {
		return nil, err
	} else if has, err := HasLocale(ctx, h, name); has || err != nil {
		return nil, err
	}
	want := parseLocale(name)
	supported, err := conf.Lines(h, "/usr/share/i18n/SUPPORTED")
	if err != nil {
		return nil, err
	} else if at := slices.IndexFunc(supported, isLocale(name)); at >= 0 {
		name = supported[at]
	}
	charmap := cmp.Or(parseLocale(name).charmap, strings.Replace(want.codeset, "utf8", "UTF-8", 1))
	name = strings.Fields(name)[0]
	if charmap == "" || !files.Exists(h, "/usr/share/i18n/locales/"+want.base+want.modifier) {
		return nil, host.Absentf("the locale %s cannot be generated: /usr/share/i18n has no definition of it", name)
	}
	changes := conf.Changes{conf.Set(command.Tool("localedef", "-i", want.base+want.modifier, "-f", charmap, name), want.key(), foreseenLocale{})}
	if !files.Exists(h, localeGen) {
		return changes, nil
	}
	listed, err := conf.Edit(h, localeGen, func(lines []string) []string {
		entry := name + " " + charmap
		return conf.Replace(lines, func(line string) bool { return strings.Trim(line, "# \t") == entry }, entry)
	})
	return append(changes, listed...), err
}
