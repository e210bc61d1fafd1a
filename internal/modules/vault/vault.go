// Package vault holds the function that reads secrets from HashiCorp Vault, with the host's own credentials.
package vault

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/hashicorp/vault/api"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/memo"
	"github.com/natron-cm/natron/internal/secret"
	"github.com/natron-cm/natron/internal/value"
)

// Functions lists the vault functions.
func Functions() []call.Function {
	return []call.Function{call.Observer[ReadSecret]("vault.read_secret")}
}

// ReadSecret returns a secret of a KV store, version 1 or 2. The answer is masked wherever it would leave the host.
type ReadSecret struct {
	Path    string `arg:"path,required"` // Such as secret/db, without data/.
	Key     string `arg:"key"`           // The one key to return; all of them if unset.
	Version int    `arg:"version"`       // Which version, in KV 2; the latest if unset.
	Base64  bool   `arg:"base64"`        // The key holds base64: return the bytes that it stands for.

	_ struct{} `unsupported:"metadata,default"`
}

// Call implements call.Query.
func (f ReadSecret) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	settings := s.Config.Vault
	if settings == nil {
		return nil, fmt.Errorf("cannot read %s: the minion has no vault setting", f.Path)
	}
	answer, err := f.read(ctx, s)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s from Vault at %s, with %s auth: %s", f.Path, settings.URL, settings.Auth.Method, said(err))
	}
	s.Secrets.Add(answer, secret.Fetched)
	return answer, nil
}

func (f ReadSecret) read(ctx context.Context, s *call.Scope) (value.Value, error) {
	client, err := memo.Of[session](s.Memo).client(ctx, s.Config)
	if err != nil {
		return nil, err
	}
	data, err := f.fetch(ctx, client)
	if err != nil {
		return nil, err
	}
	if f.Key == "" {
		if f.Base64 {
			return nil, errors.New("base64 needs a key")
		}
		return data, nil
	}
	answer, found := data.Get(f.Key)
	if !found {
		return nil, diag.Errorf(diag.Pos{}, "the secret has no key %q", f.Key).WithHelp(diag.DidYouMean(f.Key, data.Names()))
	}
	if !f.Base64 {
		return answer, nil
	}
	decoded, err := base64.StdEncoding.DecodeString(value.Str(answer))
	if err != nil {
		return nil, fmt.Errorf("key %q: %w", f.Key, err)
	}
	return value.Bytes(decoded), nil
}

func (f ReadSecret) fetch(ctx context.Context, client *api.Client) (*value.Map, error) {
	// Vault answers this for any path that the token has some right to, as its own CLI relies on.
	location := strings.Trim(f.Path, "/")
	mount, err := client.Logical().ReadWithContext(ctx, "sys/internal/ui/mounts/"+location)
	if err != nil {
		return nil, err
	}
	about, err := dataOf(mount)
	if err != nil {
		return nil, err
	}
	version, _ := value.Traverse(about, "options:version", ":")
	if version == "2" {
		location = path.Join(about.Text("path"), "data", strings.TrimPrefix(location, about.Text("path")))
	} else if f.Version != 0 {
		return nil, errors.New("a KV 1 store keeps no versions")
	}
	query := map[string][]string{}
	if f.Version != 0 {
		query["version"] = []string{strconv.Itoa(f.Version)}
	}
	stored, err := client.Logical().ReadWithDataWithContext(ctx, location, query)
	if err != nil {
		return nil, err
	}
	data, err := dataOf(stored)
	if err != nil || version != "2" {
		return data, err
	}
	if data, ok := data.At("data").(*value.Map); ok {
		return data, nil
	}
	return nil, errors.New("404: that version of the secret is deleted")
}

func dataOf(answer *api.Secret) (*value.Map, error) {
	if answer == nil || answer.Data == nil {
		return nil, errors.New("404: there is no such secret")
	}
	text, err := json.Marshal(answer.Data)
	if err != nil {
		return nil, err
	}
	data, err := value.ParseJSON(string(text))
	m, _ := data.(*value.Map)
	return m, err
}

// said gives Vault's answer on one line.
func said(err error) string {
	if refusal, ok := errors.AsType[*api.ResponseError](err); ok {
		prefix, _, _ := strings.Cut(err.Error(), refusal.Error())
		return fmt.Sprintf("%s%d: %s", prefix, refusal.StatusCode, strings.Join(strings.Fields(strings.Join(refusal.Errors, " ")), " "))
	}
	return err.Error()
}
