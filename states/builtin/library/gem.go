package library

import (
	"cmp"
	"context"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/accounts"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/host/libraries"
	"github.com/natron-cm/natron/internal/tree/source"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// GemCommand holds what every run of gem takes.
type GemCommand struct {
	Name   string    `arg:"name,required"` // The gem.
	Ruby   args.Text `arg:"ruby"`          // A Ruby of the user's RVM or rbenv, with any @gemset.
	GemBin string    `arg:"gem_bin"`       // The gem program, which wins over RVM and rbenv.
	User   string    `arg:"user"`          // The user that gem runs as.
}

// gem goes through RVM or rbenv if the user has one where Salt installs it.
func (c GemCommand) gem(ctx context.Context, h host.Reader) (libraries.Gem, error) {
	program := libraries.Program{Argv: argv.Of(cmp.Or(c.GemBin, "gem")), User: c.User}
	rvm, rbenv := "/usr/local/rvm", "/usr/local/rbenv"
	if c.User != "" && c.User != "root" {
		user, err := accounts.RequireUser(ctx, h, c.User)
		if err != nil {
			return libraries.Gem{}, err
		}
		rvm, rbenv = filepath.Join(user.Home, ".rvm"), filepath.Join(user.Home, ".rbenv")
	}
	switch ruby := string(c.Ruby); {
	case c.GemBin != "":
	case files.Exists(h, rvm+"/bin/rvm"):
		program.Argv = argv.Of(rvm+"/bin/rvm", cmp.Or(ruby, "default"), "do", "gem")
	case files.Exists(h, rbenv+"/bin/rbenv"):
		program.Argv, program.Env = argv.Of(rbenv+"/bin/rbenv", "exec", "gem"), argv.Of("RBENV_ROOT="+rbenv).Joined("RBENV_VERSION", ruby)
	case ruby != "":
		return libraries.Gem{}, host.Absentf(`"ruby" needs RVM in %s or rbenv in %s`, rvm, rbenv)
	}
	return libraries.Gem{Program: program}, libraries.CheckGemName(cmp.Or(string(c.Ruby), c.Name))
}

// GemInstalled makes sure that a Ruby gem is installed.
type GemInstalled struct {
	GemCommand
	Version     args.Text `arg:"version"`      // A version, or conditions such as "~> 1.2".
	RDoc        bool      `arg:"rdoc"`         // Make its RDoc pages.
	RI          bool      `arg:"ri"`           // Make its RI pages.
	PreReleases bool      `arg:"pre_releases"` // Take pre-releases too.
	Proxy       string    `arg:"proxy,secret"` // The URL of a proxy.
	Source      string    `arg:"source"`       // A further repository's URL. One that holds a login is the only one used.
}

// Plan implements states.State.
func (s GemInstalled) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	gem, err := s.gem(ctx, env.Host)
	if err != nil {
		return states.Plan{}, err
	}
	if name, err := gem.Find(ctx, env.Host, s.Name+":"+string(s.Version)); name != "" || err != nil {
		return states.Plan{Comment: "Gem is already installed."}, err
	}
	plan := states.Plan{Comment: "Gem is already installed.", Pending: "The gem " + s.Name + " would have been installed"}
	changes := value.MapOf(s.Name, "Installed")
	plan.AddReporting(changes, func(ctx context.Context, w host.Writer) (states.Outcome, error) {
		done, err := observe(ctx, w, gem, func() error { return s.install(ctx, w, gem) })
		if err != nil || done.isEmpty() { // The name is a file's, whose gem was there.
			return states.Outcome{Changes: &value.Map{}}, err
		}
		return states.Outcome{Comment: "Gem was successfully installed"}, nil
	})
	return plan, nil
}

func (s GemInstalled) install(ctx context.Context, w host.Writer, gem libraries.Gem) error {
	gem.Env = argv.Of(gem.Env...).Joined("http_proxy", s.Proxy).Joined("https_proxy", s.Proxy)
	if withoutLogin(s.Source) != s.Source {
		loan := source.Loan{Host: w.Reader, User: s.User}
		defer loan.End()
		settings, err := loan.Lend(ctx, "gemrc", []byte(":sources:\n- "+strconv.Quote(s.Source)+"\n"))
		if err != nil {
			return err
		}
		gem.Env, s.Source = append(gem.Env, "GEMRC="+settings), ""
	}
	documents := strings.Join(argv.Of().If(s.RDoc, "rdoc").If(s.RI, "ri"), ",")
	return w.Do(ctx, gem.Spec(argv.Of("install", s.Name, "--no-document").Joined("--document", documents).Joined("--version", string(s.Version)).
		If(s.PreReleases, "--prerelease").Joined("--source", s.Source)...))
}

// GemRemoved makes sure that no version of a Ruby gem is installed.
type GemRemoved struct{ GemCommand }

// Plan implements states.State.
func (s GemRemoved) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	gem, err := s.gem(ctx, env.Host)
	if err != nil {
		return states.Plan{}, err
	}
	return remove(ctx, env.Host, gem, "Gem", s.Name)
}
