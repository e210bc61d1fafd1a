package vault

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/vault/api"

	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/text/textfile"
)

// session is a job's login. A job logs in once, and keeps its token in memory alone.
type session struct {
	once     sync.Once
	loggedIn *api.Client
	err      error
}

func (s *session) client(ctx context.Context, cfg *config.Minion) (*api.Client, error) {
	s.once.Do(func() {
		if s.loggedIn, s.err = connect(cfg); s.err == nil {
			s.err = login(ctx, s.loggedIn, cfg.Vault.Auth)
		}
		if s.err != nil {
			s.err = fmt.Errorf("login failed: %w", s.err)
		}
	})
	return s.loggedIn, s.err
}

// connect overrides what the client takes from VAULT_ variables, so that an operator's
// token in the environment of `natron call` is never used for the host.
func connect(cfg *config.Minion) (*api.Client, error) {
	settings := api.DefaultConfig()
	settings.Address, settings.AgentAddress = cfg.Vault.URL, ""
	settings.Timeout = clock.Seconds(cfg.Vault.Timeout)
	secure := &api.TLSConfig{CACert: cfg.Vault.Verify}
	if cfg.Vault.Auth.Method == "cert" {
		secure.ClientCert, secure.ClientKey = cfg.CertificateFile(), cfg.KeyFile()
	}
	if err := errors.Join(settings.Error, settings.ConfigureTLS(secure)); err != nil {
		return nil, err
	}
	transport, _ := settings.HttpClient.Transport.(*http.Transport)
	transport.TLSClientConfig.InsecureSkipVerify = false
	transport.IdleConnTimeout = time.Second // The job ends with no word to us.
	client, err := api.NewClient(settings)
	if err != nil {
		return nil, err
	}
	client.ClearToken()
	client.SetNamespace(cfg.Vault.Namespace)
	return client, nil
}

func login(ctx context.Context, client *api.Client, auth config.VaultAuth) (err error) {
	credentials := map[string]string{}
	switch auth.Method {
	case "token":
		token := auth.Token
		if token == "" {
			token, err = readCredential(auth.TokenFile)
		}
		client.SetToken(token)
		return err
	case "cert":
		credentials["name"] = auth.Role
	case "approle":
		if credentials["role_id"] = auth.RoleID; auth.SecretIDFile != "" {
			credentials["secret_id"], err = readCredential(auth.SecretIDFile)
		} else if auth.SecretID != "" {
			credentials["secret_id"] = auth.SecretID
		}
	case "aws":
		credentials, err = signedIdentity(ctx, auth)
	}
	if err != nil {
		return err
	}
	body := make(map[string]any, len(credentials))
	for name, text := range credentials {
		body[name] = text
	}
	answer, err := client.Logical().WriteWithContext(ctx, path.Join("auth", cmp.Or(auth.Mount, auth.Method), "login"), body)
	if err != nil {
		return err
	}
	if answer == nil || answer.Auth == nil {
		return errors.New("Vault gave no token")
	}
	client.SetToken(answer.Auth.ClientToken)
	return nil
}

func readCredential(file string) (string, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	text, err := textfile.Clean(file, data)
	return strings.TrimSpace(text), err
}
