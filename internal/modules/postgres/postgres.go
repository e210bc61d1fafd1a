// Package postgres holds the postgres.* functions for roles, which run psql.
package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/database"
	"github.com/natron-cm/natron/internal/modules/config"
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

func (c Connection) client(ctx context.Context, s *call.Scope, runAs string) (database.Client, error) {
	server := database.Postgres{RunAs: runAs, User: c.User, Host: c.Host, Port: c.Port, Database: c.Database, Password: c.Password}
	err := config.FillUnset(ctx, s, "postgres.", server.Options())
	return server.Client(s.Host), err
}

// Role names a role, and the way to its server.
type Role struct {
	Name string `arg:"username|name,required"` // The role.
	Connection
}

func (r Role) find(ctx context.Context, s *call.Scope, runAs string) (c database.Client, found bool, err error) {
	if c, err = r.client(ctx, s, runAs); err != nil {
		return c, false, err
	}
	row, err := c.Row(ctx, s.Host, "SELECT 1 FROM pg_roles WHERE rolname = "+database.PostgresText(r.Name))
	return c, row != nil, err
}

// UserExists says whether PostgreSQL has a role.
type UserExists struct {
	Role
	RunAs string `arg:"runas"` // The account that runs psql; postgres for a local socket.
}

// Call implements call.Query.
func (f UserExists) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	_, found, err := f.find(ctx, s, f.RunAs)
	return found, err
}

// UserRemove drops a PostgreSQL role, or returns False if there is none.
type UserRemove struct {
	Role
	RunAs string `arg:"runas"` // The account that runs psql; postgres for a local socket.
}

// Run implements call.Action.
func (f UserRemove) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	c, found, err := f.find(ctx, s, f.RunAs)
	if !found {
		return false, err
	}
	return true, c.Exec(ctx, h, "DROP ROLE "+database.PostgresName(f.Name))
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
	c, found, err := f.find(ctx, s, f.RunAs)
	if found || err != nil {
		return false, err
	}
	sql := fmt.Sprintf("CREATE ROLE %s CONNECTION LIMIT %d", database.PostgresName(f.Name), f.ConnLimit)
	for right, granted := range map[string]bool{
		"CREATEDB": f.CreateDB, "CREATEROLE": f.CreateRoles, "SUPERUSER": f.Superuser, "REPLICATION": f.Replication,
		"LOGIN": f.Login == nil || *f.Login, "NOINHERIT": f.Inherit != nil && !*f.Inherit,
	} {
		if granted {
			sql += " " + right
		}
	}
	if f.RolePassword != "" {
		clause, err := database.PostgresPassword{Role: f.Name, Text: f.RolePassword, Method: f.Encrypted}.Clause(ctx, s.Host, c)
		if err != nil {
			return false, err
		}
		sql += clause
	}
	if f.ValidUntil != "" {
		sql += " VALID UNTIL " + database.PostgresText(f.ValidUntil)
	}
	for _, group := range strings.FieldsFunc(strings.Join(f.Groups, ","), func(r rune) bool { return r == ',' }) {
		sql += "; GRANT " + database.PostgresName(group) + " TO " + database.PostgresName(f.Name)
	}
	return true, c.Exec(ctx, h, "BEGIN", sql, "COMMIT")
}
