package repos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/value"
)

const aptList = "/etc/apt/sources.list"

type apt struct{}

// aptFile is a file of sources, to be edited.
type aptFile struct {
	name   string
	blocks []aptBlock
	edited bool
}

func (f *aptFile) hasParagraphs() bool { return path.Ext(f.name) == ".sources" }

func readAptFiles(h host.Reader, also string) (all []*aptFile, err error) {
	names, err := filesIn(h, aptList+".d", ".list", ".sources")
	if names = append(names, aptList); !slices.Contains(names, also) {
		names = append(names, also)
	}
	for _, name := range names {
		lines, err := read(h, name)
		if err != nil {
			return nil, err
		}
		f := &aptFile{name: name, blocks: listBlocks(lines)}
		if f.hasParagraphs() {
			f.blocks = paragraphBlocks(lines)
		}
		all = append(all, f)
	}
	return all, err
}

// blockFor writes a source in the file's form. rest is a paragraph's further lines.
func (f *aptFile) blockFor(s aptSource, rest string) aptBlock {
	if f.hasParagraphs() {
		return aptBlock{text: "\n" + s.paragraph(rest) + "\n", sources: []aptSource{s}, rest: rest}
	}
	return aptBlock{text: s.line() + "\n", sources: []aptSource{s}}
}

// edit calls change for each source that overlaps want, and puts in its place the blocks that it returns.
// A paragraph that lists others too is split, so that they stay as they are.
func (f *aptFile) edit(want aptSource, change func(old aptSource, rest string) []aptBlock) {
	var blocks []aptBlock
	for _, block := range f.blocks {
		if !slices.ContainsFunc(block.sources, want.overlaps) {
			blocks = append(blocks, block)
			continue
		}
		f.edited = true
		for _, s := range block.sources {
			if want.overlaps(s) {
				blocks = append(blocks, change(s, block.rest)...)
			} else {
				blocks = append(blocks, f.blockFor(s, block.rest))
			}
		}
	}
	f.blocks = blocks
}

func (f *aptFile) sources() (all []aptSource) {
	for _, block := range f.blocks {
		all = append(all, block.sources...)
	}
	return all
}

func saveAptFiles(e *Edit, h host.Reader, all []*aptFile) (err error) {
	for _, f := range all {
		var text strings.Builder
		for _, block := range f.blocks {
			text.WriteString(block.text)
		}
		switch {
		case !f.edited:
		case len(f.sources()) == 0 && f.name != aptList:
			e.Files = append(e.Files, files.Remove(f.name))
		case f.hasParagraphs():
			err = errors.Join(err, e.put(h, f.name, strings.TrimSpace(strings.ReplaceAll(text.String(), "\n\n\n", "\n\n"))+"\n"))
		default:
			err = errors.Join(err, e.put(h, f.name, text.String()))
		}
	}
	return err
}

func splitCommas(items []string) []string {
	return strings.Fields(strings.ReplaceAll(strings.Join(items, " "), ",", " "))
}

// wanted reads the state's line, with the arguments that override its parts.
func (apt) wanted(r Repo) (aptSource, error) {
	s, ok := parseAptLine(r.Name)
	if !ok {
		return s, fmt.Errorf("%q is not a line for sources.list, such as: deb https://example.com/debian stable main", r.Name)
	}
	s.suite, s.disabled = cmp.Or(r.Dist, s.suite), s.disabled || !r.isEnabled()
	if r.Comps != nil {
		s.components = splitCommas(r.Comps)
	}
	if r.Comments != nil {
		s.comment = strings.Join(strings.Fields(strings.Join(r.Comments, " ")), " ")
	}
	s.setOption("arch", strings.Join(splitCommas(r.Architectures), ","))
	s.setOption("signed-by", r.SignedBy)
	if r.Trusted {
		s.setOption("trusted", "yes")
	}
	// One malformed entry stops apt from reading any.
	if again, _ := parseAptLine(s.line()); again.line() != s.line() || strings.HasSuffix(s.suite, "/") != (len(s.components) == 0) {
		return s, fmt.Errorf("apt would refuse %q: a suite needs components, unless it ends in a slash", s.line())
	}
	if slices.ContainsFunc(s.options, func(option string) bool { return strings.Index(option, "=") < 1 || strings.HasSuffix(option, "=") }) {
		return s, fmt.Errorf("apt would refuse %q: each option in brackets is a name=value", s.line())
	}
	if (&aptFile{name: r.File}).hasParagraphs() {
		written := parseParagraph(slices.Collect(strings.Lines(s.paragraph(s.optionLines())))).sources
		if len(written) != 1 || !written[0].overlaps(s) || !written[0].satisfies(s) {
			return s, fmt.Errorf("the options of %q cannot be written in a .sources file", s.line())
		}
	}
	return s, nil
}

func (a apt) set(ctx context.Context, scope *call.Scope, r Repo) (Edit, error) {
	e := Edit{Refresh: r.Refresh == nil || *r.Refresh, Warnings: foreignSettings(r)}
	if r.CleanFile && r.File == "" || r.File != "" && !path.IsAbs(r.File) {
		return e, errors.New(`"file" must be an absolute path, and "clean_file" needs it`)
	}
	all, err := readAptFiles(scope.Host, cmp.Or(r.File, aptList))
	if err != nil {
		return e, err
	}
	if ppa := r.ppa(); ppa != "" {
		if len(ppaSources(all, ppa)) == 0 {
			e.Changes, e.Commands = whole("ppa:"+ppa), []command.Spec{command.Tool("add-apt-repository", "-y", "ppa:"+ppa)}
		}
		return e, nil
	}
	want, err := a.wanted(r)
	if err != nil {
		return e, err
	}
	e.Changes = place(all, want, r)
	// The key goes first: if it cannot be saved, apt is not left with a source that it cannot check.
	if err := setAptKeys(ctx, scope, &e, r, want); err != nil {
		return e, err
	}
	err = saveAptFiles(&e, scope.Host, all)
	return e, err
}

// place edits the files so that they have the wanted source, and describes that.
func place(all []*aptFile, want aptSource, r Repo) *value.Map {
	home := all[slices.IndexFunc(all, func(f *aptFile) bool { return f.name == cmp.Or(r.File, aptList) })]
	var overlapping []aptSource
	for _, f := range all {
		overlapping = append(overlapping, slices.DeleteFunc(f.sources(), func(s aptSource) bool { return !want.overlaps(s) })...)
	}
	// A source is not disabled while another line has it enabled.
	satisfied := slices.ContainsFunc(overlapping, func(s aptSource) bool { return s.satisfies(want) }) &&
		(!want.disabled || !slices.ContainsFunc(overlapping, func(s aptSource) bool { return !s.disabled }))
	if own := home.sources(); satisfied && (!r.CleanFile || len(own) == 1 && want.overlaps(own[0])) {
		return nil
	}
	placed := r.CleanFile
	for _, f := range all {
		f.edit(want, func(old aptSource, rest string) []aptBlock {
			if placed { // The rest of a second entry stays; the same lists twice would be an error.
				return f.without(old, want, rest)
			}
			placed = true
			own := want
			if key := old.option("signed-by"); own.option("signed-by") == "" && path.IsAbs(key) {
				own.setOption("signed-by", key)
			}
			return []aptBlock{f.blockFor(own, own.optionLines())}
		})
	}
	if r.CleanFile {
		home.blocks = nil
	}
	if !placed || r.CleanFile {
		home.blocks, home.edited = append(home.blocks, home.blockFor(want, want.optionLines())), true
	}
	if len(overlapping) == 0 {
		return whole(r.Name)
	}
	return value.MapOf("line", value.MapOf("old", overlapping[0].line(), "new", want.line()))
}

// without gives what is left of a source when another's components are taken out of it.
func (f *aptFile) without(s, other aptSource, rest string) []aptBlock {
	s.components = slices.DeleteFunc(slices.Clone(s.components), func(c string) bool { return slices.Contains(other.components, c) })
	if len(s.components) == 0 {
		return nil
	}
	return []aptBlock{f.blockFor(s, rest)}
}

func (a apt) delete(h host.Reader, r Repo) (e Edit, err error) {
	all, err := readAptFiles(h, cmp.Or(r.File, aptList))
	if err != nil {
		return e, err
	}
	gone := ppaSources(all, r.ppa())
	if r.ppa() == "" {
		want, err := a.wanted(r)
		if _, isLine := parseAptLine(r.Name); !isLine { // As for Salt, what cannot be there is not.
			return Edit{Warnings: []string{err.Error()}}, nil
		}
		gone = []aptSource{want}
	}
	for _, want := range gone {
		for _, f := range all {
			f.edit(want, func(old aptSource, rest string) []aptBlock {
				e.Changes, e.Refresh = whole(r.Name), r.Refresh == nil || *r.Refresh
				return f.without(old, want, rest)
			})
		}
	}
	if e.Changes == nil {
		return e, nil
	}
	err = errors.Join(saveAptFiles(&e, h, all), deleteAptKeys(h, &e, r))
	return e, err
}

func (r Repo) ppa() string {
	if name, ok := strings.CutPrefix(r.Name, "ppa:"); ok && r.PPA == "" {
		return name
	}
	return strings.TrimPrefix(r.PPA, "ppa:")
}

func ppaSources(all []*aptFile, ppa string) (found []aptSource) {
	for _, f := range all {
		for _, s := range f.sources() {
			if !s.disabled && strings.Contains(s.uri, "ppa.launchpad") && strings.Contains(s.uri, ".net/"+ppa+"/") {
				found = append(found, s)
			}
		}
	}
	return found
}

// foreignSettings warns of settings that are neither apt's nor well known as another manager's.
func foreignSettings(r Repo) (warnings []string) {
	others := strings.Fields("gpgcheck gpgkey repo_gpgcheck mirrorlist metalink failovermethod priority autorefresh sslverify sslcacert " +
		"metadata_expire module_hotfixes skip_if_unavailable type")
	for name := range r.Settings.Names() {
		if !slices.Contains(others, name) {
			warnings = append(warnings, fmt.Sprintf("argument %q means nothing to this host's package manager", name))
		}
	}
	return warnings
}
