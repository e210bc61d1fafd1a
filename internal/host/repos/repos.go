// Package repos owns the files that tell a package manager where its repositories are, and apt's keys for them.
package repos

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/value"
)

// Repo describes a repository. Trees give one state the arguments of several managers, and each takes its own.
type Repo struct {
	Name      string   `arg:"name,required"`      // apt: the whole line, as in sources.list. apk: the URL. Others: the repository's id.
	Enabled   *bool    `arg:"enabled"`            // Whether the manager uses it; by default it does.
	Disabled  *bool    `arg:"disabled"`           // The opposite of enabled.
	Comments  []string `arg:"comments"`           // Comments to keep with it.
	HumanName string   `arg:"humanname"`          // dnf, yum, zypper: its description.
	BaseURL   []string `arg:"baseurl|url"`        // All but apt and apk: where it is.
	Refresh   *bool    `arg:"refresh|refresh_db"` // apt: refresh the index after a change, as by default. zypper: its autorefresh.

	File          string   `arg:"file"`          // apt: the .list or .sources file for a new entry; /etc/apt/sources.list by default.
	CleanFile     bool     `arg:"clean_file"`    // apt: leave nothing else in that file.
	Dist          string   `arg:"dist"`          // apt: the suite, in place of the line's.
	Comps         []string `arg:"comps"`         // apt: the components, in place of the line's.
	Architectures []string `arg:"architectures"` // apt: the architectures, in place of the line's.
	SignedBy      string   `arg:"signedby"`      // apt: the file of its key, in place of the line's.
	Trusted       bool     `arg:"trusted"`       // apt: use it without a signature.
	PPA           string   `arg:"ppa"`           // apt: a Launchpad archive as owner/name, in place of the line.

	KeyURL      string      `arg:"key_url"`                           // apt: a source for its key, which is saved as the signed-by file.
	KeyText     string      `arg:"key_text"`                          // apt: the key itself.
	KeyID       []args.Text `arg:"keyid"`                             // apt: keys to fetch from keyserver, with gpg.
	KeyServer   string      `arg:"keyserver"`                         // apt: the server that has keyid.
	InsecureKey bool        `arg:"allow_insecure_key" default:"true"` // apt: allow a key_url of plain http.

	COPR          string `arg:"copr"`          // dnf: a COPR project as owner/name, in place of the id.
	GPGAutoImport bool   `arg:"gpgautoimport"` // zypper: trust the key that it offers.

	Settings *value.Map `arg:"**"` // dnf, yum, zypper, pacman, FreeBSD: further settings, such as gpgcheck. An empty one is removed.
	_        struct{}   `unsupported:"ppa_auth,keyid_ppa,consolidate,basedir,repo" inert:"aptkey,strict_config"`
}

func (r Repo) isEnabled() bool {
	return (r.Enabled == nil || *r.Enabled) && (r.Disabled == nil || !*r.Disabled)
}

// Edit is what it takes to set or delete a repository. With no Changes, it takes nothing.
type Edit struct {
	Changes  *value.Map
	Files    []files.Change
	Commands []command.Spec // To run after the files have changed.
	Refresh  bool           // The index is to be refreshed at once.
	Warnings []string
}

// Apply makes the edit, but for the refresh.
func (e Edit) Apply(ctx context.Context, w host.Writer) error {
	if err := files.Sequence(e.Files...).Apply(ctx, w); err != nil {
		return err
	}
	for _, spec := range e.Commands {
		if err := w.Do(ctx, spec); err != nil {
			return err
		}
	}
	return nil
}

type format interface {
	set(ctx context.Context, s *call.Scope, r Repo) (Edit, error)
	delete(h host.Reader, r Repo) (Edit, error)
	list(h host.Reader) (*value.Map, error)
}

func formatFor(h host.Reader, r Repo) (format, error) {
	if strings.TrimSpace(r.Name) == "" || strings.ContainsAny(strings.TrimSpace(r.Name), "\r\n\x00\ufeff") {
		return nil, fmt.Errorf("%q cannot name a repository", r.Name)
	}
	if r.Enabled != nil && r.Disabled != nil && *r.Enabled == *r.Disabled {
		return nil, errors.New(`"enabled" and "disabled" contradict each other`)
	}
	return hostFormat(h)
}

func hostFormat(h host.Reader) (format, error) {
	switch h.Platform.OSFamily {
	case "Debian":
		return apt{}, nil
	case "RedHat":
		return yum(), nil
	case "Suse":
		return zypper(), nil
	case "Arch":
		return pacman(), nil
	case "Alpine":
		return apk{}, nil
	case "FreeBSD":
		return freeBSD{}, nil
	}
	return nil, fmt.Errorf("repositories cannot be managed where os_family is %q", h.Platform.OSFamily)
}

// Set works out how to make the repository be as described.
func Set(ctx context.Context, s *call.Scope, r Repo) (Edit, error) {
	f, err := formatFor(s.Host, r)
	if err != nil {
		return Edit{}, err
	}
	return f.set(ctx, s, r)
}

// Amend is Set for a description of only what is to change. A repository that is disabled stays so unless it says otherwise.
func Amend(ctx context.Context, s *call.Scope, r Repo) (Edit, error) {
	old, err := Get(s.Host, r)
	if err != nil {
		return Edit{}, err
	}
	if s.Host.Platform.OSFamily == "Debian" { // apt's line says itself whether it is commented out.
		return Set(ctx, s, r)
	}
	if r.Enabled == nil && r.Disabled == nil {
		r.Disabled = new(sameSetting(value.Str(old.At("enabled")), "0") || old.At("Usage") == "Search")
	}
	if old.At("file") == (freeBSD{}).file(r) { // That file is replaced whole.
		old.Delete("file")
		old.Update(r.Settings)
		if r.Settings = old; len(r.BaseURL) > 0 {
			old.Delete("url")
		}
	}
	return Set(ctx, s, r)
}

// Delete works out how to remove the repository.
func Delete(h host.Reader, r Repo) (Edit, error) {
	f, err := formatFor(h, r)
	if err != nil {
		return Edit{}, err
	}
	return f.delete(h, r)
}

func whole(name string) *value.Map { return value.MapOf("repo", name) }

// read returns a file's lines, each with its ending. A missing file has none.
func read(h host.Reader, name string) ([]string, error) {
	data, err := files.Read(h, name)
	if files.IsMissing(err) {
		return nil, nil
	}
	text := strings.TrimPrefix(string(data), "\ufeff")
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return slices.Collect(strings.Lines(text)), err
}

// filesIn lists the files of a folder that have one of some extensions.
func filesIn(h host.Reader, folder string, extensions ...string) (names []string, err error) {
	entries, err := files.ReadDir(h, folder)
	if files.IsMissing(err) {
		return nil, nil
	}
	for _, e := range entries {
		if slices.Contains(extensions, path.Ext(e.Name)) {
			names = append(names, path.Join(folder, e.Name))
		}
	}
	return names, err
}

// put writes a file, through a link if it is one. A new one is readable by all, as apt fetches without root.
func (e *Edit) put(h host.Reader, name, text string) error {
	name, err := files.Resolve(h, name)
	var attributes files.Attributes
	if !files.Exists(h, name) {
		attributes.Mode = new(files.FromUnix(0o644))
	}
	e.Files = append(e.Files, files.MkdirAll(path.Dir(name), files.Attributes{Mode: new(files.FromUnix(0o755))}),
		files.Put(name, files.Text(text), attributes))
	return err
}

// checkID refuses an id that could not be a section's name, or a file's.
func checkID(id string) error {
	if strings.ContainsAny(id, "/[]\"{} \t\r\n") || strings.ContainsAny(id[:1], "-.") {
		return fmt.Errorf("%q cannot be the id of a repository", id)
	}
	return nil
}

func commentLines(comments []string) (lines []string) {
	for line := range strings.Lines(strings.Join(comments, "\n")) {
		lines = append(lines, strings.TrimSpace("# "+strings.TrimLeft(line, "# "))+"\n")
	}
	return lines
}
