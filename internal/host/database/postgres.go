package database

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/md5"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
)

// Postgres says how to reach a PostgreSQL server.
type Postgres struct {
	RunAs, User, Host, Port, Database, Password string
	Programs                                    string // The folder of psql, if that is not on the PATH.
}

// Options maps Salt's postgres.* options to the fields that they fill.
func (p *Postgres) Options() map[string]*string {
	return map[string]*string{"user": &p.User, "host": &p.Host, "port": &p.Port, "maintenance_db": &p.Database, "pass": &p.Password, "bins_dir": &p.Programs}
}

// Client returns a client that runs psql: as the account postgres for a local socket, unless RunAs is set.
func (p Postgres) Client(h host.Reader) Client {
	program := "psql"
	if _, err := h.LookPath(program); err != nil && p.Programs != "" {
		program = filepath.Join(p.Programs, program)
	}
	spec := command.Tool(program, "--no-psqlrc", "--no-password", "--quiet", "--set=ON_ERROR_STOP=1", "--set=VERBOSITY=terse", "--file=-")
	if spec.RunAs = p.RunAs; p.Host == "" || strings.HasPrefix(p.Host, "/") {
		spec.RunAs = cmp.Or(p.RunAs, "postgres")
	}
	spec.Dir = "/" // The account may not be able to enter ours.
	spec.Env = append(spec.Env, variables("PGCLIENTENCODING", "UTF8", "PGDATABASE", cmp.Or(p.Database, "postgres"),
		"PGUSER", p.User, "PGHOST", p.Host, "PGPORT", p.Port, "PGPASSWORD", p.Password)...)
	return Client{
		spec:      spec,
		asRows:    func(query string) string { return "COPY (" + query + ") TO STDOUT" },
		complaint: strings.TrimSpace,
		// The last two are from Debian's wrapper of psql.
		absences: []string{"Is the server running", "does not exist", "is starting up", "You must install", "No existing cluster"},
	}
}

// PostgresName quotes an identifier.
func PostgresName(name string) string { return quoted(`"`, name) }

// PostgresText quotes a literal, whatever standard_conforming_strings is.
func PostgresText(text string) string { return "E" + quoted("'", doubleBackslashes(text)) }

const (
	scram           = "scram-sha-256"
	scramPrefix     = "SCRAM-SHA-256$"
	scramIterations = 4096 // The server's own default.
)

// PostgresPassword is a role's password, or a hash of it as pg_authid holds one.
type PostgresPassword struct {
	Role, Text string
	Method     string // md5 or scram-sha-256. Anything else leaves the choice to the server's setting.
}

func (p PostgresPassword) isHash() bool {
	digits, isMD5 := strings.CutPrefix(p.Text, "md5")
	return isMD5 && len(digits) == 32 && strings.Trim(digits, "0123456789abcdef") == "" || strings.HasPrefix(p.Text, scramPrefix)
}

// Matches reports whether stored is a hash of the password, by the method if one is named.
func (p PostgresPassword) Matches(stored string) bool {
	parameters, isScram := strings.CutPrefix(stored, scramPrefix)
	switch {
	case p.isHash():
		return stored == p.Text
	case !isScram:
		return p.Method != scram && stored == p.md5()
	}
	parameters, _, _ = strings.Cut(parameters, "$")
	count, encoded, _ := strings.Cut(parameters, ":")
	iterations, _ := strconv.Atoi(count) // What cannot be read gives another hash.
	salt, _ := base64.StdEncoding.DecodeString(encoded)
	// A role can store any hash for itself, and so could make this take hours.
	hash, err := p.scram(salt, min(iterations, 1<<20))
	return p.Method != "md5" && err == nil && hash == stored
}

// Clause returns the PASSWORD clause of a role. It holds a hash, so that the password stays out of the server's log.
func (p PostgresPassword) Clause(ctx context.Context, h host.Reader, c Client) (clause string, err error) {
	hash, method := p.Text, p.Method
	if !p.isHash() {
		if method != "md5" && method != scram {
			setting, err := c.Row(ctx, h, "SELECT current_setting('password_encryption')")
			if err != nil {
				return "", err
			}
			method = strings.Join(setting, "")
		}
		if hash = p.md5(); method == scram {
			hash, err = p.scram([]byte(rand.Text()[:16]), scramIterations)
		}
	}
	return " PASSWORD " + PostgresText(hash), err
}

func (p PostgresPassword) md5() string { return fmt.Sprintf("md5%x", md5.Sum([]byte(p.Text+p.Role))) }

// scram makes the verifier of RFC 5803. Of SASLprep it does the normalization alone.
func (p PostgresPassword) scram(salt []byte, iterations int) (string, error) {
	salted, err := pbkdf2.Key(sha256.New, norm.NFKC.String(p.Text), salt, iterations, sha256.Size)
	key := func(label string) []byte {
		mac := hmac.New(sha256.New, salted)
		mac.Write([]byte(label))
		return mac.Sum(nil)
	}
	stored, encode := sha256.Sum256(key("Client Key")), base64.StdEncoding.EncodeToString
	return fmt.Sprintf("%s%d:%s$%s:%s", scramPrefix, iterations, encode(salt), encode(stored[:]), encode(key("Server Key"))), err
}
