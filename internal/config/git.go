package config

import (
	"errors"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/value"
)

// Git holds the settings of file roots and pillar that come from git.
type Git struct {
	FileserverBackend []string    `arg:"fileserver_backend"`                          // Where files come from, in order: roots and gitfs. Both if unset.
	GitfsRemotes      []GitRemote `arg:"gitfs_remotes"`                               // Repositories whose branches and tags are environments.
	GitfsBase         string      `arg:"gitfs_base" default:"master"`                 // The branch that is the base environment.
	GitfsRoot         string      `arg:"gitfs_root"`                                  // The folder of each repository that is served.
	GitfsMountpoint   string      `arg:"gitfs_mountpoint"`                            // Where in the environment that folder appears.
	GitfsOnly         []string    `arg:"gitfs_saltenv_whitelist|gitfs_env_whitelist"` // If set, the only environments to serve, as globs.
	GitfsExcept       []string    `arg:"gitfs_saltenv_blacklist|gitfs_env_blacklist"` // Environments not to serve, as globs.
	GitfsPrivkey      string      `arg:"gitfs_privkey"`                               // The ssh key to fetch with.
	GitfsInterval     float64     `arg:"gitfs_update_interval" default:"60"`          // Seconds between fetches.
	GitPillarBase     string      `arg:"git_pillar_base" default:"master"`            // The branch that is the base pillar environment.
	GitPillarBranch   string      `arg:"git_pillar_branch" default:"master"`          // The branch of a git pillar that names none.
	GitPillarRoot     string      `arg:"git_pillar_root"`                             // The folder of each repository that holds pillar.
	GitPillarPrivkey  string      `arg:"git_pillar_privkey"`                          // The ssh key to fetch pillar with.
	GitPillarInterval float64     `arg:"git_pillar_update_interval" default:"60"`     // Seconds between fetches of pillar.
}

// GitRemote is one repository, with what it sets differently from the others.
type GitRemote struct {
	URL        string
	Branch     string   // Of a pillar repository. __env__ means every branch.
	Base       string   `arg:"base"`
	Root       string   `arg:"root"`
	Mountpoint string   `arg:"mountpoint"`
	Env        string   `arg:"env"`
	Only       []string `arg:"saltenv_whitelist"`
	Except     []string `arg:"saltenv_blacklist"`
	Privkey    string   `arg:"privkey"`

	// ssh finds the public key by the private one, and a repository needs no name to be listed twice.
	_ struct{} `inert:"pubkey,name"`
	_ struct{} `unsupported:"user,password,passphrase,insecure_auth,ssl_verify,refspecs,ref_types,all_saltenvs,saltenv,disable_saltenv_mapping,fallback,update_interval"`
}

// DecodeArg implements args.Decoder: "[BRANCH] URL", alone or as the key of a list of settings.
func (r *GitRemote) DecodeArg(v value.Value, _ string) error {
	var given struct {
		Settings *value.Map `arg:"settings"`
	}
	if m, ok := v.(*value.Map); ok && m.Len() == 1 {
		v = m.Entries()[0].Key
		if err := args.Bind(&given, []value.Value{m.Entries()[0].Value}, nil); err != nil {
			return err
		}
	}
	text, _ := v.(string)
	if r.URL = strings.TrimSpace(text); strings.Contains(r.URL, " ") {
		r.Branch, r.URL, _ = strings.Cut(r.URL, " ")
	}
	if r.URL == "" {
		return errors.New("a remote is a URL, or a URL with a list of settings under it")
	}
	return args.Bind(r, nil, given.Settings)
}

// ExtPillar is the ext_pillar setting.
type ExtPillar struct {
	Git      []GitRemote `arg:"git"`
	Programs []PillarProgram
}

// DecodeArg implements args.Decoder.
func (p *ExtPillar) DecodeArg(v value.Value, _ string) error {
	sources, ok := value.Sequence(v)
	if !ok {
		return errors.New("want a list of sources, such as `- git:`")
	}
	for _, source := range sources {
		m, ok := source.(*value.Map)
		if !ok || m.Len() != 1 {
			return errors.New("a source is a name and its settings, such as `- cmd_yaml: COMMAND`")
		}
		if e := m.Entries()[0]; e.Key != "git" {
			p.Programs = append(p.Programs, PillarProgram{Name: value.Str(e.Key), Settings: e.Value, Pos: e.Origin.Pos()})
			continue
		}
		var one ExtPillar
		if err := args.Bind(&one, nil, m); err != nil {
			return err
		}
		p.Git = append(p.Git, one.Git...)
	}
	return nil
}
