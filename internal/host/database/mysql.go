package database

import (
	"cmp"
	"crypto/sha1"
	"fmt"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/argv"
)

// MySQL says how to reach a MySQL or MariaDB server.
type MySQL struct{ Host, Port, Socket, User, Password, Database, DefaultsFile string }

// Options maps Salt's mysql.* options to the fields that they fill.
func (m *MySQL) Options() map[string]*string {
	return map[string]*string{
		"host": &m.Host, "port": &m.Port, "unix_socket": &m.Socket, "user": &m.User, "pass": &m.Password, "db": &m.Database, "default_file": &m.DefaultsFile,
	}
}

// Client returns a client that runs mariadb, or mysql where there is none.
func (m MySQL) Client(h host.Reader) Client {
	program := "mariadb"
	if _, err := h.LookPath(program); err != nil {
		program = "mysql"
	}
	spec := argv.Of(program).Joined("--defaults-file", m.DefaultsFile).
		If(m.DefaultsFile == "" && m.Password != "", "--no-defaults"). // A password in ~/.my.cnf would win over the environment's.
		Add("--batch", "--skip-column-names", "--binary-mode", "--default-character-set=utf8mb4").
		Joined("--host", m.Host).Joined("--socket", m.Socket).Joined("--user", m.User).Joined("--database", m.Database).Tool()
	// Given as an argument, a port would turn MariaDB's client from localhost's socket to TCP.
	if m.Host != "" && m.Host != "localhost" {
		spec.Argv = argv.Of(spec.Argv...).Joined("--port", m.Port)
	}
	spec.Env = append(spec.Env, variables("MYSQL_PWD", m.Password, "MYSQL_TCP_PORT", m.Port)...)
	return Client{
		spec:    spec,
		prelude: "SET sql_mode = '', sql_quote_show_create = 1;\n", // Some modes change how quotes and backslashes are read.
		asRows:  func(query string) string { return query },
		complaint: func(stderr string) string {
			_, cause, _ := strings.Cut("\n"+stderr, "\nERROR ")
			return cmp.Or(cause, stderr)
		},
		// No server; no such database; a password that is yet to be set; no such account; no defaults file.
		absences: []string{"2002 (", "2003 (", "1049 (", "1045 (", "1141 (", "required defaults file"},
	}
}

// MySQLName quotes an identifier.
func MySQLName(name string) string { return quoted("`", name) }

// MySQLText quotes a literal.
func MySQLText(text string) string { return quoted("'", doubleBackslashes(text)) }

// MySQLNativeHash is what the mysql_native_password plugin stores for a password.
func MySQLNativeHash(password string) string {
	once := sha1.Sum([]byte(password))
	return fmt.Sprintf("*%X", sha1.Sum(once[:]))
}
