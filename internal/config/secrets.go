package config

import (
	"cmp"
	"errors"
	"path/filepath"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/value"
)

// Secrets holds the settings of encrypted and deferred values.
type Secrets struct {
	AgeKeyFile string `arg:"age_key_file"` // The age keys that open !encrypted values; age.key in pki_dir if unset.
	GPGKeyDir  string `arg:"gpg_keydir"`   // The GnuPG home of the gpg renderer; gpgkeys in the configuration folder if unset.
	Vault      *Vault `arg:"vault,secret"` // How a minion reaches Vault: url, verify, namespace, timeout and auth.
}

// Vault is the vault setting.
type Vault struct {
	URL       string     `arg:"url,required"`
	Verify    string     `arg:"verify"` // A file of CA certificates; the system's if unset.
	Namespace string     `arg:"namespace"`
	Timeout   float64    `arg:"timeout" default:"30"`
	AuthGiven *value.Map `arg:"auth"`
	Auth      VaultAuth
}

// VaultAuth says how a minion logs in to Vault.
type VaultAuth struct {
	Method       string `arg:"method" default:"cert" choices:"cert,approle,aws,iam,token"`
	Mount        string `arg:"mount"` // Where the method is mounted; its name if unset.
	Role         string `arg:"role"`
	RoleID       string `arg:"role_id"`
	SecretID     string `arg:"secret_id,secret"`
	Token        string `arg:"token,secret"`
	SecretIDFile string `arg:"secret_id_file"`
	TokenFile    string `arg:"token_file"`
	ServerID     string `arg:"server_id"` // The X-Vault-AWS-IAM-Server-ID header.
	Region       string `arg:"region"`    // Of the STS endpoint that Vault uses; the global one if unset.
}

// DecodeArg implements args.Decoder.
func (v *Vault) DecodeArg(given value.Value, _ string) error {
	settings, ok := given.(*value.Map)
	if !ok {
		return errors.New("want a mapping with url and auth")
	}
	if server, ok := settings.At("server").(*value.Map); ok { // As Salt's Vault extension has it.
		settings = settings.Clone()
		settings.Delete("server")
		settings.Update(server)
	}
	if err := args.Bind(v, nil, settings); err != nil {
		return err
	}
	if err := args.Bind(&v.Auth, nil, v.AuthGiven); err != nil {
		return err
	}
	switch {
	case strings.EqualFold(v.Verify, "false"):
		return errors.New("verify cannot be turned off; give it the file of Vault's CA")
	case strings.EqualFold(v.Verify, "true"):
		v.Verify = ""
	}
	if v.Auth.Method == "iam" {
		v.Auth.Method = "aws"
	}
	switch {
	case v.Auth.Token != "" && v.Auth.TokenFile != "", v.Auth.SecretID != "" && v.Auth.SecretIDFile != "":
		return errors.New("auth: give a credential or its file, not both")
	case v.Auth.Method != "token" && v.Auth.Token+v.Auth.TokenFile != "":
		return errors.New("auth: a token needs method: token")
	case v.Auth.Method != "approle" && v.Auth.RoleID+v.Auth.SecretID+v.Auth.SecretIDFile != "":
		return errors.New("auth: role_id and a secret id need method: approle")
	case v.Auth.Method == "approle" && v.Auth.RoleID == "":
		return errors.New("auth: the approle method needs role_id")
	case v.Auth.Method == "token" && v.Auth.Token+v.Auth.TokenFile == "":
		return errors.New("auth: the token method needs token_file or token")
	}
	return nil
}

// AgeKeyPath is where the age keys are.
func (c *Common) AgeKeyPath() string { return cmp.Or(c.AgeKeyFile, filepath.Join(c.PKIDir, "age.key")) }
