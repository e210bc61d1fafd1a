package git

import (
	"errors"
	"net/url"
	"strings"

	"github.com/kballard/go-shellquote"
)

// WithKeys returns a repository whose ssh connections use the given private keys, and never ask a question.
func (r Repository) WithKeys(paths []string) Repository {
	if len(paths) > 0 {
		ssh := []string{"ssh", "-o", "BatchMode=yes", "-o", "IdentitiesOnly=yes"}
		for _, path := range paths {
			ssh = append(ssh, "-i", path)
		}
		r.env = append(r.env, "GIT_SSH_COMMAND="+shellquote.Join(ssh...))
	}
	return r
}

// WithLogin returns a repository that answers address's server, and no other, with a user and password: those given,
// or else those in the address. They pass through the environment, and the address comes back without them.
func (r Repository) WithLogin(address, user, password string) (Repository, string, error) {
	isWeb := strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://")
	given := user != "" || password != ""
	if given && !strings.HasPrefix(address, "https://") {
		return r, "", errors.New("https_user and https_pass need an https:// URL")
	} else if !isWeb {
		return r, address, nil
	}
	parsed, err := url.Parse(address)
	if err != nil { // Its text would show the password.
		return r, "", errors.New("the repository's URL is not valid")
	}
	if !given {
		if parsed.User == nil {
			return r, address, nil
		}
		user = parsed.User.Username()
		password, _ = parsed.User.Password()
	}
	if strings.ContainsAny(user+password, "\n\x00") {
		return r, "", errors.New("a user or password for git cannot hold a line break")
	}
	parsed.User = nil
	key := "credential." + parsed.Scheme + "://" + parsed.Host + ".helper="
	// The empty value drops the user's own helpers, which would store the password.
	r.options = []string{"-c", key, "-c", key + `!f() { printf 'username=%s\npassword=%s\n' "$NATRON_GIT_USER" "$NATRON_GIT_PASSWORD"; }; f`}
	r.env = append(r.env, "NATRON_GIT_USER="+user, "NATRON_GIT_PASSWORD="+password)
	return r, parsed.String(), nil
}

// Redacted returns an address with no web login in it.
func Redacted(address string) string {
	_, clean, _ := Repository{}.WithLogin(address, "", "") // One that cannot be read is not shown.
	return clean
}
