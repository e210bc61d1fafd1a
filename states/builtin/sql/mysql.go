package sql

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host/database"
	"github.com/natron-cm/natron/internal/modules/config"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// MySQL holds the arguments that lead to a MySQL or MariaDB server.
type MySQL struct {
	ConnectionHost string    `arg:"connection_host"`         // The server. Default: the option mysql.host.
	ConnectionPort string    `arg:"connection_port"`         // Its port. Default: the option mysql.port.
	Socket         string    `arg:"connection_unix_socket"`  // Its socket. Default: the option mysql.unix_socket.
	ConnectionUser string    `arg:"connection_user"`         // The user to connect as. Default: the option mysql.user.
	ConnectionPass args.Text `arg:"connection_pass,secret"`  // Its password. Default: the option mysql.pass.
	ConnectionDB   string    `arg:"connection_db"`           // The database to connect to. Default: the option mysql.db.
	DefaultsFile   string    `arg:"connection_default_file"` // A client option file, which takes the place of the mysql.* options. Default: the option mysql.default_file.
	_              struct{}  `inert:"connection_charset,connection_use_unicode" unsupported:"connection_default_group,connection_conv,client_flags"`
}

func (m MySQL) client(ctx context.Context, env states.Env) (c database.Client, err error) {
	server := database.MySQL{
		Host: m.ConnectionHost, Port: m.ConnectionPort, Socket: m.Socket, User: m.ConnectionUser,
		Password: string(m.ConnectionPass), Database: m.ConnectionDB, DefaultsFile: m.DefaultsFile,
	}
	if options := server.Options(); m.DefaultsFile == "" {
		if env.Self.Args.Has("connection_pass") { // An empty one means none: it is how a first password is set.
			delete(options, "pass")
		}
		err = config.FillUnset(ctx, env.Scope, "mysql.", options)
	}
	return server.Client(env.Host), err
}

func myName(name string) string { return database.MySQLName(name) }
func myText(text string) string { return database.MySQLText(text) }

// MySQLDatabasePresent makes sure that a MySQL database exists, with the given character set and collation.
type MySQLDatabasePresent struct {
	Name         string `arg:"name,required"` // The database.
	CharacterSet string `arg:"character_set"` // The default for its new tables.
	Collate      string `arg:"collate"`       // The default for its new tables.
	MySQL
}

func schemaQuery(name string) string {
	return "SELECT default_character_set_name, default_collation_name FROM information_schema.schemata WHERE schema_name = " + myText(name)
}

// Plan implements states.State.
func (s MySQLDatabasePresent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	o, err := find(ctx, env, s.MySQL, "Database", s.Name, schemaQuery(s.Name))
	definition := "DATABASE " + myName(s.Name) + clause("CHARACTER SET", myText, s.CharacterSet) + clause("COLLATE", myText, s.Collate)
	if o.row == nil {
		return o.change("created", "Present", "CREATE "+definition), err
	}
	spelling := func(name string) string { return strings.Replace(strings.ToLower(name), "utf8mb3", "utf8", 1) }
	changes := &value.Map{}
	for i, setting := range [][2]string{{"character_set", s.CharacterSet}, {"collate", s.Collate}} {
		if differs(spelling(setting[1]), spelling(o.row[i])) {
			changes.Set(setting[0], value.MapOf("before", o.row[i], "now", setting[1]))
		}
	}
	if changes.Len() == 0 {
		return o.unchanged(), nil
	}
	return o.run("Database "+s.Name+" has been updated", "Database "+s.Name+" is going to be updated", changes, "ALTER "+definition), nil
}

// MySQLDatabaseAbsent drops a MySQL database, with all that it holds.
type MySQLDatabaseAbsent struct {
	Name string `arg:"name,required"` // The database.
	MySQL
}

// Plan implements states.State.
func (s MySQLDatabaseAbsent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	return remove(ctx, env, s.MySQL, "Database", s.Name, schemaQuery(s.Name), "DROP DATABASE "+myName(s.Name))
}

// account is a user and the host that it connects from.
type account struct{ user, host string }

func (a account) String() string { return a.user + "@" + a.host }
func (a account) sql() string    { return myText(a.user) + "@" + myText(a.host) }

func (a account) query() string {
	return "SELECT plugin, authentication_string FROM mysql.user WHERE User = " + myText(a.user) + " AND Host = lower(" + myText(a.host) + ")"
}

const nativePlugin = "mysql_native_password"

// MySQLUserPresent makes sure that a MySQL account exists, with the given password.
type MySQLUserPresent struct {
	Name              string    `arg:"name,required"`            // The user.
	Host              string    `arg:"host" default:"localhost"` // Where it connects from.
	Password          args.Text `arg:"password,secret"`          // Its password. Only mysql_native_password lets that be compared; under another plugin it is set when the account is made or its plugin changes.
	PasswordHash      string    `arg:"password_hash,secret"`     // What the plugin stores for the password, if password is not given.
	AllowPasswordless bool      `arg:"allow_passwordless"`       // Allow an account with no password.
	UnixSocket        bool      `arg:"unix_socket"`              // With no password: let in the system account of the same name, on the socket.
	AuthPlugin        string    `arg:"auth_plugin"`              // Default: mysql_native_password.
	MySQL
	_ struct{} `inert:"password_column"`
}

// Plan implements states.State.
func (s MySQLUserPresent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	passwordless := s.Password == "" && s.PasswordHash == ""
	if !passwordless && s.UnixSocket {
		return states.Plan{}, errors.New(`"unix_socket" is for an account with no password`)
	}
	if passwordless && !s.AllowPasswordless && !s.UnixSocket {
		return states.Plan{}, errors.New("Either password or password_hash must be specified, unless allow_passwordless is True")
	}
	who := account{s.Name, s.Host}
	o, err := find(ctx, env, s.MySQL, "User", who.String(), who.query())
	if err != nil {
		return states.Plan{}, err
	}
	version, err := o.client.Row(ctx, env.Host, "SELECT version()")
	plugin, stored, identified := s.authentication(strings.Contains(strings.Join(version, ""), "MariaDB"))
	o.client = o.client.Hiding(string(s.Password)).Hiding(s.PasswordHash)
	switch {
	case o.row == nil:
		return o.change("added", "Present", "CREATE USER "+who.sql()+identified), err
	case cmp.Or(o.row[0], nativePlugin) == plugin && (stored == nil || *stored == o.row[1]):
		plan := o.unchanged()
		if stored == nil && !passwordless {
			plan.Comment += ". Unable to verify password."
		} else if !passwordless {
			plan.Comment += " with the desired password"
		}
		return plan, err
	}
	subject, verb := "Password for user "+who.String(), "changed"
	if passwordless {
		verb = "cleared"
	}
	return o.run(subject+" has been "+verb, subject+" is set to be "+verb, value.MapOf(s.Name, "Updated"), "ALTER USER "+who.sql()+identified), err
}

// authentication returns the account's plugin, what that must store (nil if it cannot be known), and the clause that sets both.
func (s MySQLUserPresent) authentication(mariaDB bool) (plugin string, stored *string, identified string) {
	plugin, hash := cmp.Or(s.AuthPlugin, nativePlugin), s.PasswordHash
	switch password := string(s.Password); {
	case password != "" && plugin == nativePlugin:
		hash = database.MySQLNativeHash(password)
	case password != "" && mariaDB:
		return plugin, nil, " IDENTIFIED WITH " + myName(plugin) + " AS PASSWORD(" + myText(password) + ")"
	case password != "":
		return plugin, nil, " IDENTIFIED WITH " + myName(plugin) + " BY " + myText(password)
	case hash == "" && s.UnixSocket:
		if plugin = "auth_socket"; mariaDB {
			plugin = "unix_socket"
		}
		return plugin, nil, " IDENTIFIED WITH " + plugin
	}
	return plugin, &hash, " IDENTIFIED WITH " + myName(plugin) + " AS " + myText(hash)
}

// MySQLUserAbsent drops a MySQL account.
type MySQLUserAbsent struct {
	Name string `arg:"name"`                     // The user; empty for the anonymous one.
	Host string `arg:"host" default:"localhost"` // Where it connects from.
	MySQL
}

// Plan implements states.State.
func (s MySQLUserAbsent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	who := account{s.Name, s.Host}
	return remove(ctx, env, s.MySQL, "User", who.String(), who.query(), "DROP USER "+who.sql())
}
