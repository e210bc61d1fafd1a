package packages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/tree/source"
	"github.com/natron-cm/natron/internal/value"
)

// Latest is the version that stands for the newest that the repositories offer.
const Latest = "latest"

// Want is a package that is asked for.
type Want struct {
	Name string
	// Version is "" for any, Latest, one version, a pattern, or conditions such as ">=1.2,<2".
	Version string
	// Source, if set, is the package's file.
	Source *source.File
}

func (w Want) String() string {
	if w.Version == "" || strings.ContainsAny(w.Version[:1], "<>=!") {
		return w.Name + w.Version
	}
	return w.Name + "=" + w.Version
}

// Names lists the names of wanted packages.
func Names(wants []Want) []string {
	all := make([]string, len(wants))
	for i, w := range wants {
		all[i] = w.Name
	}
	return all
}

// Pairs is the pkgs or sources argument: a list of names and of mappings from a name to a text.
type Pairs struct {
	Given bool // Even if empty.
	items []Want
}

// DecodeArg implements args.Decoder.
func (p *Pairs) DecodeArg(v value.Value, typed string) error {
	p.Given = true
	if items, isList := value.Sequence(v); isList {
		for _, item := range items {
			if err := p.DecodeArg(item, ""); err != nil {
				return err
			}
		}
		return nil
	}
	var text args.Text
	pairs, isMap := v.(*value.Map)
	if !isMap {
		if v == nil {
			return errors.New("a package has no name")
		}
		err := text.DecodeArg(v, typed)
		p.items = append(p.items, Want{Name: string(text)})
		return err
	}
	for _, e := range pairs.Entries() {
		if text = ""; e.Value != nil {
			if err := text.DecodeArg(e.Value, args.TypedText(e.Origin)); err != nil {
				return fmt.Errorf("%s: %w", value.Str(e.Key), err)
			}
		}
		p.items = append(p.items, Want{Name: value.Str(e.Key), Version: string(text)})
	}
	return nil
}

// Wants reads a pkgs argument or, if that is not given, names that share a version.
func (m Manager) Wants(pkgs Pairs, version string, names ...string) ([]Want, error) {
	wants := slices.Clone(pkgs.items)
	for i := 0; i < len(names) && !pkgs.Given; i++ {
		wants = append(wants, Want{Name: names[i], Version: version})
	}
	for i := range wants {
		w := &wants[i]
		if w.Version = strings.TrimSpace(w.Version); w.Version == "None" || strings.EqualFold(w.Version, "false") { // As templates print no version.
			w.Version = ""
		}
		if m.p == (installer{}) && w.Name != "" { // Its names are free text, and go to no command line.
			continue
		}
		if at := strings.IndexAny(w.Name, "<>="); at > 0 && w.Version == "" && !strings.Contains(w.Name, "(") {
			w.Name, w.Version = strings.TrimSpace(w.Name[:at]), strings.TrimPrefix(w.Name[at:], "=")
		}
		// apt reads a last - as "remove this".
		if w.Name = m.Normalize(w.Name); w.Name == "" || w.Name[0] == '-' || strings.HasSuffix(w.Name, "-") || strings.ContainsFunc(w.Name, unicode.IsSpace) {
			return nil, fmt.Errorf("%q is not the name of a package; several go in pkgs, as a list", w.Name)
		}
	}
	return wants, nil
}

// Files finds the package files of a sources argument. It downloads nothing yet.
func (m Manager) Files(ctx context.Context, s *call.Scope, sources Pairs, insecure bool) ([]Want, error) {
	wants, err := m.Wants(sources, "")
	for i, w := range wants {
		if w.Version == "" {
			return nil, fmt.Errorf("sources: %s needs a file, as in %[1]s: salt://%[1]s%s", w.Name, m.suffix)
		}
		file, err := source.Find(ctx, s, source.Spec{Source: w.Version, SkipVerify: true, Insecure: insecure})
		if err != nil {
			return nil, err
		}
		wants[i] = Want{Name: w.Name, Source: file}
	}
	return wants, err
}

func localPath(ctx context.Context, file *source.File) (string, error) {
	if path, ok := source.LocalPath(file.URL); ok {
		return path, nil
	}
	return file.Cache(ctx)
}

// FileVersion fetches a wanted file and reads the version in it.
func (m Manager) FileVersion(ctx context.Context, h host.Reader, w Want) (string, error) {
	path, err := localPath(ctx, w.Source)
	if err != nil {
		return "", err
	}
	version, err := m.p.inspect(ctx, h, path)
	return strings.TrimSpace(version), err
}

// Compare orders two versions by the manager's own rules.
func (m Manager) Compare(ctx context.Context, h host.Reader, a, b string, ignoreEpoch bool) (int, error) {
	if ignoreEpoch {
		_, a = splitEpoch(a)
		_, b = splitEpoch(b)
	}
	if a == b {
		return 0, nil
	}
	return m.p.compare(ctx, h, a, b)
}

// Allows reports whether a version meets all the conditions of a Want's Version.
func (m Manager) Allows(ctx context.Context, h host.Reader, conditions, version string, o Options) (bool, error) {
	if conditions == "" || conditions == Latest || conditions == version {
		return true, nil
	}
	// FreeBSD writes an epoch after a comma, so only a comma before an operator parts conditions.
	parts := strings.NewReplacer(",<", "\n<", ",>", "\n>", ",=", "\n=", ",!", "\n!").Replace(strings.ReplaceAll(conditions, " ", ""))
	for condition := range strings.SplitSeq(parts, "\n") {
		if met, err := m.meets(ctx, h, condition, version, o); err != nil || !met {
			return false, err
		}
	}
	return true, nil
}

func (m Manager) meets(ctx context.Context, h host.Reader, condition, version string, o Options) (bool, error) {
	bound := strings.TrimLeft(condition, "<>=!")
	operator := cmp.Or(strings.TrimSuffix(condition, bound), "=")
	if bound == "" || !slices.Contains([]string{"=", "==", "!=", "<", "<=", ">", ">="}, operator) {
		return false, fmt.Errorf("%q is not a version, nor a condition such as >=1.2", condition)
	}
	if *cmp.Or(o.IgnoreEpoch, new(!strings.Contains(bound, ":"))) {
		_, bound = splitEpoch(bound)
		_, version = splitEpoch(version)
	}
	if glob.IsPattern(bound) && !strings.ContainsAny(operator, "<>") {
		return glob.Match(bound, version) == (operator != "!="), nil
	}
	order, err := m.Compare(ctx, h, version, bound, false)
	if operator == "!=" {
		return order != 0, err
	}
	return strings.Contains(operator, string("<=>"[order+1])), err
}

// Has reports whether a package is installed, at a version that is wanted.
func (m Manager) Has(ctx context.Context, h host.Reader, w Want, o Options) (bool, error) {
	db, err := m.Database(ctx, h)
	if err != nil {
		return false, err
	}
	versions := db.Versions(w.Name)
	if len(versions) == 0 && o.Capabilities {
		name, err := m.p.provider(ctx, h, w.Name)
		if err != nil {
			return false, err
		}
		versions = db.Versions(name)
	}
	for _, version := range versions {
		if allowed, err := m.Allows(ctx, h, w.Version, version, o); allowed || err != nil {
			return allowed, err
		}
	}
	return false, nil
}
