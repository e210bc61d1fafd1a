// Package postgres holds the postgres.* functions for roles, which run psql.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/value"
)

// Functions lists the package's functions.
func Functions() []call.Function {
	return []call.Function{
		call.Observer[UserExists]("postgres.user_exists"),
		call.Changer[UserCreate]("postgres.user_create"),
		call.Changer[UserRemove]("postgres.user_remove"),
	}
}

// Connection says how to reach the server. An unset field takes the option postgres.user, .host, .port,
// .maintenance_db or .pass, from the settings or pillar.
type Connection struct {
	User     string `arg:"user"`            // The role to connect as.
	Host     string `arg:"host"`            // The server, or the folder of its socket.
	Port     string `arg:"port"`            // Its port.
	Database string `arg:"maintenance_db"`  // The database to connect to; postgres by default.
	Password string `arg:"password,secret"` // The password of user.
}

// Program is what the functions need: as in Salt, templates see them only on a host that has it.
func (Connection) Program() string { return "psql" }

// psql runs sql as one transaction. It goes to standard input, as it may hold a password.
func (c Connection) psql(ctx context.Context, s *call.Scope, runAs, sql string) (command.Spec, error) {
	if strings.ContainsRune(sql, 0) { // psql would drop the rest of the line, with its closing quote.
		return command.Spec{}, errors.New("a name or password cannot hold a NUL character")
	}
	for option, field := range map[string]*string{"user": &c.User, "host": &c.Host, "port": &c.Port, "maintenance_db": &c.Database, "pass": &c.Password} {
		setting, err := s.Invoke(ctx, call.Request{Function: "config.option", Args: []value.Value{"postgres." + option}})
		if err != nil {
			return command.Spec{}, err
		}
		if *field == "" && value.Truthy(setting.Value) {
			*field = value.Str(setting.Value)
		}
	}
	if c.Host == "" || strings.HasPrefix(c.Host, "/") {
		runAs = cmp.Or(runAs, "postgres")
	}
	spec := command.Tool(c.Program(), "--no-psqlrc", "--no-password", "--quiet", "--no-align", "--tuples-only",
		"--set=ON_ERROR_STOP=1", "--set=VERBOSITY=terse", "--single-transaction", "--file=-")
	spec.RunAs, spec.Stdin = runAs, strings.NewReader(sql)
	spec.Env = append(spec.Env, "PGCLIENTENCODING=UTF8", "PGDATABASE="+cmp.Or(c.Database, "postgres"))
	for name, setting := range map[string]string{"PGUSER": c.User, "PGHOST": c.Host, "PGPORT": c.Port, "PGPASSWORD": c.Password} {
		if setting != "" {
			spec.Env = append(spec.Env, name+"="+setting)
		}
	}
	return spec, nil
}

func identifier(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func literal(text string) string {
	return "E'" + strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(text) + "'"
}

// Role names a role, and the way to its server.
type Role struct {
	Name string `arg:"username|name,required"` // The role.
	Connection
}

func (r Role) exists(ctx context.Context, s *call.Scope, runAs string) (bool, error) {
	spec, err := r.psql(ctx, s, runAs, "SELECT 1 FROM pg_roles WHERE rolname = "+literal(r.Name))
	if err != nil {
		return false, err
	}
	rows, err := s.Host.Output(ctx, spec)
	return strings.TrimSpace(rows) == "1", err
}

// changeIf runs sql if the role's existence is as given, and reports whether it did.
func (r Role) changeIf(ctx context.Context, s *call.Scope, h host.Writer, existing bool, runAs, sql string) (bool, error) {
	if found, err := r.exists(ctx, s, runAs); found != existing || err != nil {
		return false, err
	}
	spec, err := r.psql(ctx, s, runAs, sql)
	if err != nil {
		return false, err
	}
	return true, h.Do(ctx, spec)
}

// UserExists says whether PostgreSQL has a role.
type UserExists struct {
	Role
	RunAs string `arg:"runas"` // The account that runs psql; postgres for a local socket.
}

// Call implements call.Query.
func (f UserExists) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.exists(ctx, s, f.RunAs)
}

// UserRemove drops a PostgreSQL role, or returns False if there is none.
type UserRemove struct {
	Role
	RunAs string `arg:"runas"` // The account that runs psql; postgres for a local socket.
}

// Run implements call.Action.
func (f UserRemove) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	return f.changeIf(ctx, s, h, true, f.RunAs, "DROP ROLE "+identifier(f.Name))
}

// UserCreate makes a PostgreSQL role, or returns False if it exists.
type UserCreate struct {
	Role
	CreateDB     bool     `arg:"createdb"`                                   // It may create databases.
	CreateRoles  bool     `arg:"createroles"`                                // It may create roles.
	Inherit      *bool    `arg:"inherit"`                                    // It has the privileges of its groups; True if unset.
	Login        *bool    `arg:"login"`                                      // It may log in; True if unset.
	ConnLimit    int      `arg:"connlimit" default:"-1"`                     // How many connections it may have.
	Encrypted    string   `arg:"encrypted" choices:"True,md5,scram-sha-256"` // How the password is stored; as the server is set if True or unset.
	Superuser    bool     `arg:"superuser"`                                  // It is a superuser.
	Replication  bool     `arg:"replication"`                                // It may start replication.
	RolePassword string   `arg:"rolepassword,secret"`                        // Its password, or a hash of that.
	ValidUntil   string   `arg:"valid_until"`                                // When the password expires.
	Groups       []string `arg:"groups"`                                     // The roles that it is a member of, as a list or with commas.
	RunAs        string   `arg:"runas"`                                      // The account that runs psql; postgres for a local socket.
}

// Run implements call.Action.
func (f UserCreate) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	sql := fmt.Sprintf("CREATE ROLE %s CONNECTION LIMIT %d", identifier(f.Name), f.ConnLimit)
	for right, granted := range map[string]bool{
		"CREATEDB": f.CreateDB, "CREATEROLE": f.CreateRoles, "SUPERUSER": f.Superuser, "REPLICATION": f.Replication,
		"LOGIN": f.Login == nil || *f.Login, "NOINHERIT": f.Inherit != nil && !*f.Inherit,
	} {
		if granted {
			sql += " " + right
		}
	}
	if f.RolePassword != "" {
		sql += " PASSWORD " + literal(f.RolePassword)
	}
	if f.ValidUntil != "" {
		sql += " VALID UNTIL " + literal(f.ValidUntil)
	}
	for _, group := range strings.FieldsFunc(strings.Join(f.Groups, ","), func(r rune) bool { return r == ',' }) {
		sql += "; GRANT " + identifier(group) + " TO " + identifier(f.Name)
	}
	if f.Encrypted != "" && f.Encrypted != "True" {
		sql = "SET password_encryption = " + literal(f.Encrypted) + "; " + sql
	}
	return f.changeIf(ctx, s, h, false, f.RunAs, sql)
}
