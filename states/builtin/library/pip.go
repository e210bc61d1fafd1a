package library

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/libraries"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// PipCommand holds what every run of pip takes.
type PipCommand struct {
	User         string     `arg:"user|runas"`   // The user that pip runs as.
	Cwd          string     `arg:"cwd"`          // The folder that it runs in.
	Requirements []string   `arg:"requirements"` // Requirements files: paths, or salt:// URLs.
	Proxy        string     `arg:"proxy,secret"` // A proxy, as [user:password@]host:port.
	Timeout      string     `arg:"timeout"`      // Seconds to wait for a server.
	Log          string     `arg:"log"`          // A file for pip's full log.
	EnvVars      *value.Map `arg:"env_vars"`     // Environment variables, as a build may need them.
	_            struct{}   `inert:"use_vt"`
}

// pip passes settings in the environment, as URLs may hold passwords.
func (c PipCommand) pip(h host.Reader, where string, settings argv.List) libraries.Pip {
	settings = settings.Joined("PIP_PROXY", c.Proxy).Joined("PIP_TIMEOUT", c.Timeout).Add(variables(c.EnvVars)...)
	return libraries.NewPip(h, where, libraries.Program{User: c.User, Dir: c.Cwd, Env: settings})
}

// PipOptions say where packages come from, and how they are installed.
type PipOptions struct {
	IndexURL        string        `arg:"index_url"`                             // The package index.
	ExtraIndexURL   []string      `arg:"extra_index_url"`                       // Further indexes.
	FindLinks       []string      `arg:"find_links"`                            // Folders or pages of package files.
	NoIndex         bool          `arg:"no_index"`                              // Use only find_links.
	TrustedHost     []string      `arg:"trusted_host"`                          // Hosts to use without valid HTTPS.
	Cert            string        `arg:"cert"`                                  // A file of certificate authorities.
	Upgrade         bool          `arg:"upgrade|pip_upgrade"`                   // Install the newest versions that fit.
	ForceReinstall  bool          `arg:"force_reinstall"`                       // Install again on every run.
	IgnoreInstalled bool          `arg:"ignore_installed|pip_ignore_installed"` // Install over what is there, on every run.
	NoDeps          bool          `arg:"no_deps"`                               // Install no dependencies.
	PreReleases     bool          `arg:"pre_releases"`                          // Take pre-releases too.
	NoBinary        []string      `arg:"no_binary"`                             // Packages to build from source, or :all:.
	ExistsAction    string        `arg:"exists_action|pip_exists_action"`       // What pip does about a checkout that is in its way: s, i, w or b.
	NoCacheDir      bool          `arg:"no_cache_dir|pip_no_cache_dir"`         // Keep no cache.
	CacheDir        string        `arg:"cache_dir|pip_cache_dir"`               // The folder of the cache.
	ExtraArgs       []value.Value `arg:"extra_args"`                            // Further options of pip install: words, or mappings of an option to its value.
	// pip itself no longer has these.
	_        struct{} `unsupported:"mirrors,build,download,download_cache,pip_download,pip_download_cache,install_options,global_options,allow_external,allow_unverified,repo,no_install,no_download"`
	_        struct{} `inert:"use_wheel,allow_all_external,process_dependency_links"`
	NoWheels bool     `arg:"no_use_wheel"` // The same as no_binary: ":all:".
}

func (o PipOptions) settings() argv.List {
	spaced := func(items []string) string { return strings.Join(args.CommaSeparated(items), " ") }
	return argv.Of().Joined("PIP_INDEX_URL", o.IndexURL).Joined("PIP_EXTRA_INDEX_URL", spaced(o.ExtraIndexURL))
}

func (o PipOptions) arguments() (argv.List, error) {
	all := argv.Of().Joined("--find-links", args.CommaSeparated(o.FindLinks)...).If(o.NoIndex, "--no-index").Joined("--trusted-host", o.TrustedHost...).
		Joined("--cert", o.Cert).If(o.Upgrade, "--upgrade").If(o.ForceReinstall, "--force-reinstall").If(o.IgnoreInstalled, "--ignore-installed").
		If(o.NoDeps, "--no-deps").If(o.PreReleases, "--pre").Joined("--no-binary", o.NoBinary...).If(o.NoWheels, "--no-binary=:all:").
		Joined("--exists-action", o.ExistsAction).If(o.NoCacheDir, "--no-cache-dir").Joined("--cache-dir", o.CacheDir)
	for _, extra := range o.ExtraArgs {
		if options, isMap := extra.(*value.Map); isMap {
			for option, v := range options.All() {
				all = all.Add(value.Str(option), value.Str(v))
			}
			continue
		}
		words, err := shellquote.Split(value.Str(extra))
		if err != nil {
			return nil, fmt.Errorf("extra_args: %w", err)
		}
		all = all.Add(words...)
	}
	return all, nil
}

func (o PipOptions) forces() bool { return o.ForceReinstall || o.IgnoreInstalled }

// Requests are packages as pip takes them. A mapping of a name to conditions is one too.
type Requests []string

// DecodeArg implements args.Decoder.
func (r *Requests) DecodeArg(v value.Value, _ string) error {
	items, isList := value.Sequence(v)
	if !isList {
		items = []value.Value{v}
	}
	*r = Requests{}
	for _, item := range items {
		if m, isMap := item.(*value.Map); isMap {
			for name, conditions := range m.All() {
				*r = append(*r, value.Str(name)+" "+value.Str(conditions))
			}
			continue
		}
		*r = append(*r, splitRequests(value.Str(item))...)
	}
	return nil
}

// splitRequests splits "a>=1,<2,b" before b. Salt has its users write ; for a comma between conditions.
func splitRequests(text string) (requests []string) {
	text = strings.NewReplacer(";<", ",<", ";>", ",>", ";!", ",!").Replace(text)
	for part := range strings.SplitSeq(text, ",") {
		last := len(requests) - 1
		if part = strings.TrimSpace(part); part == "" {
			continue
		} else if last >= 0 && (strings.ContainsAny(part[:1], "<>=!~") || strings.ContainsAny(requests[last], ";/") ||
			strings.Count(requests[last], "[") > strings.Count(requests[last], "]")) {
			requests[last] += "," + part
		} else {
			requests = append(requests, part)
		}
	}
	return requests
}

// PipInstalled makes sure that Python packages are installed.
type PipInstalled struct {
	Name     string   `arg:"name,required"` // A package with any conditions, such as "django >= 4.2, < 5"; or a wheel or URL. Only a label beside pkgs, requirements or editable.
	Pkgs     Requests `arg:"pkgs"`          // Several packages.
	BinEnv   string   `arg:"bin_env"`       // A virtual environment, a Python or a pip. Default: python3.
	PipBin   string   `arg:"pip_bin"`       // The same, if bin_env is not given.
	Editable []string `arg:"editable"`      // Folders or version control URLs to install for development.
	Target   string   `arg:"target"`        // A folder to install into.
	Source   string   `arg:"source"`        // The folder for the checkouts of editable packages.
	PipCommand
	PipOptions
}

// Plan implements states.State.
func (s PipInstalled) Plan(ctx context.Context, env states.Env) (plan states.Plan, err error) {
	i := installation{PipCommand: s.PipCommand, PipOptions: s.PipOptions, env: env, requests: s.Pkgs, editable: s.Editable}
	i.manager = s.pip(env.Host, cmp.Or(s.BinEnv, s.PipBin), s.settings())
	i.manager.Target, i.more = s.Target, argv.Of().Joined("--target", s.Target).Joined("--src", s.Source)
	if s.Pkgs == nil && len(s.Requirements)+len(s.Editable) == 0 {
		i.requests = splitRequests(s.Name)
	}
	plan.Comment = "All specified packages are already installed"
	if s.Upgrade {
		plan.Comment += " and up-to-date"
	}
	if needed, err := i.narrow(ctx, env.Host); err != nil || !needed {
		return plan, err
	}
	plan.Pending = "Python package(s) set to be installed: " + strings.Join(shown(slices.Concat(i.requests, s.Requirements, s.Editable)), ", ")
	i.addTo(&plan, s.outcome)
	return plan, nil
}

func (s PipInstalled) outcome(d difference) states.Outcome {
	changes := &value.Map{}
	switch {
	case d.isEmpty():
		return states.Outcome{Changes: changes}
	case len(s.Requirements) > 0:
		changes.Set("requirements", true)
	case len(s.Editable) > 0:
		changes.Set("editable", true)
	}
	for _, one := range d.added {
		changes.Set(one[0]+"=="+one[1], "Installed")
	}
	return states.Outcome{Changes: changes, Comment: "All packages were successfully installed"}
}

// PipRemoved makes sure that a Python package, and those that requirements names, are not installed.
type PipRemoved struct {
	Name   string `arg:"name,required"`   // The package.
	BinEnv string `arg:"bin_env|pip_bin"` // A virtual environment, a Python or a pip. Default: python3.
	PipCommand
}

// Plan implements states.State.
func (s PipRemoved) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	files, err := s.readRequirements(ctx, env)
	if err != nil {
		return states.Plan{}, err
	}
	names := []string{s.Name}
	for _, request := range files.requests {
		names = append(names, libraries.ParseRequirement(request).Name)
	}
	return remove(ctx, env.Host, loggedPip{s.pip(env.Host, s.BinEnv, nil), s.Log}, "Package", names...)
}

// loggedPip writes its log only when it removes, so that looking changes no file.
type loggedPip struct {
	libraries.Pip
	log string
}

func (p loggedPip) Remove(ctx context.Context, w host.Writer, names ...string) error {
	p.Argv = p.Argv.Joined("--log", p.log)
	return p.Pip.Remove(ctx, w, names...)
}
