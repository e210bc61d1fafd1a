package database

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/natron-cm/natron/internal/host"
)

// Privilege is a MySQL privilege, on a whole object or on one of its columns.
type Privilege struct{ Name, Column string }

// The privileges that mean more, or less, than their names.
const (
	AllPrivileges = "ALL PRIVILEGES"
	GrantOption   = "GRANT OPTION"
	noPrivilege   = "USAGE"
)

// Privileges is a set of them.
type Privileges []Privilege

const backquoted = "`(?:[^`]|``)*`"

var grantSyntax = sync.OnceValue(func() (s struct{ privilege, column, line *regexp.Regexp }) {
	s.privilege = regexp.MustCompile(`^\s*([A-Za-z][\w ]*)(?:\(((?:` + backquoted + `|[^()` + "`" + `])+)\))?\s*(?:,|$)`)
	s.column = regexp.MustCompile(backquoted + `|[^,\s]+`)
	part := `(?:\*|` + backquoted + `)`
	s.line = regexp.MustCompile(`(?s)^GRANT ((?:` + backquoted + "|[^`])+?) ON (" + part + `\.` + part + `) TO (.*)`)
	return s
})

// ParsePrivileges reads a list such as "select (a, b), insert".
func ParsePrivileges(text string) (all Privileges, err error) {
	for rest := text; all == nil || rest != ""; {
		match := grantSyntax().privilege.FindStringSubmatch(rest)
		if match == nil {
			return nil, fmt.Errorf("%q is not a list of privileges", text)
		}
		rest = rest[len(match[0]):]
		words := strings.Fields(strings.ToUpper(match[1]))
		if slices.Contains(words, "ON") || slices.Contains(words, "TO") {
			return nil, fmt.Errorf("%q is not a list of privileges", text)
		}
		name := strings.Join(words, " ")
		if name == "ALL" {
			name = AllPrivileges
		}
		columns := grantSyntax().column.FindAllString(match[2], -1)
		if columns == nil {
			all = append(all, Privilege{Name: name})
		}
		for _, column := range columns {
			all = append(all, Privilege{name, strings.ToLower(Unquote(column))})
		}
	}
	return all, nil
}

// Unquote takes the backquotes off a MySQL identifier that has them.
func Unquote(name string) string {
	if len(name) > 1 && name[0] == '`' && name[len(name)-1] == '`' {
		return strings.ReplaceAll(name[1:len(name)-1], "``", "`")
	}
	return name
}

// SQL gives the list as GRANT and REVOKE take it.
func (ps Privileges) SQL() string {
	items := make([]string, len(ps))
	for i, p := range ps {
		if items[i] = p.Name; p.Column != "" {
			items[i] += " (" + MySQLName(p.Column) + ")"
		}
	}
	return strings.Join(items, ", ")
}

// Covers reports whether an account with these privileges has p.
func (ps Privileges) Covers(p Privilege) bool {
	// MariaDB shows some privileges under other names than it takes.
	shown := strings.NewReplacer("REPLICATION CLIENT", "BINLOG MONITOR", "REPLICA MONITOR", "SLAVE MONITOR", "REPLICATION REPLICA", "REPLICATION SLAVE").Replace
	has := func(name string) bool {
		return slices.ContainsFunc(ps, func(held Privilege) bool { return held.Column == "" && shown(held.Name) == shown(name) })
	}
	switch {
	case p.Name == noPrivilege || slices.Contains(ps, p) || has(p.Name):
		return true
	case p.Name == AllPrivileges: // MySQL 8 spells out ALL ON *.*.
		const global = "SELECT,INSERT,UPDATE,DELETE,CREATE,DROP,RELOAD,SHUTDOWN,PROCESS,FILE,REFERENCES,INDEX,ALTER,SHOW DATABASES,SUPER," +
			"CREATE TEMPORARY TABLES,LOCK TABLES,EXECUTE,REPLICATION SLAVE,REPLICATION CLIENT,CREATE VIEW,SHOW VIEW,CREATE ROUTINE," +
			"ALTER ROUTINE,CREATE USER,EVENT,TRIGGER,CREATE TABLESPACE,CREATE ROLE,DROP ROLE"
		return !slices.ContainsFunc(strings.Split(global, ","), func(name string) bool { return !has(name) })
	}
	return p.Name != GrantOption && has(AllPrivileges)
}

// Granted returns what a MySQL account may do on an object. Both are given as SQL, the object as SHOW GRANTS prints it.
func Granted(ctx context.Context, h host.Reader, c Client, account, object string) (Privileges, error) {
	rows, err := c.Rows(ctx, h, "SHOW GRANTS FOR "+account)
	if err != nil {
		return nil, err
	}
	var held Privileges
	for _, row := range rows {
		match := grantSyntax().line.FindStringSubmatch(row[0])
		if match == nil || match[2] != object {
			continue
		}
		some, err := ParsePrivileges(match[1])
		if err != nil {
			return nil, err
		}
		if held = append(held, some...); strings.Contains(match[3], " WITH "+GrantOption) {
			held = append(held, Privilege{Name: GrantOption})
		}
	}
	return slices.DeleteFunc(held, func(p Privilege) bool { return p.Name == noPrivilege }), nil
}
