package sql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/database"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Grant names a MySQL account's privileges on an object.
type Grant struct {
	Name        string   `arg:"name,required"`            // A label.
	Privileges  []string `arg:"grant,required"`           // The privileges, such as "select, insert" or "all privileges".
	Database    string   `arg:"database,required"`        // The object: *.*, db.* or db.table.
	User        string   `arg:"user,required"`            // The user.
	Host        string   `arg:"host" default:"localhost"` // Where it connects from.
	GrantOption bool     `arg:"grant_option"`             // The right to grant the privileges to others, too.
	Escape      bool     `arg:"escape" default:"true"`    // Take _ and % in the name of db.* as themselves, and not as wildcards.
	MySQL
}

// objectSQL gives the object as SHOW GRANTS prints it.
func (g Grant) objectSQL() (string, error) {
	dot := strings.LastIndexByte(g.Database, '.')
	if dot < 1 {
		return "", fmt.Errorf(`"database" must be *.*, db.* or db.table, not %q`, g.Database)
	}
	parts := []string{g.Database[:dot], g.Database[dot+1:]}
	if g.Escape && parts[1] == "*" {
		parts[0] = strings.NewReplacer("_", `\_`, "%", `\%`, `\`, `\\`).Replace(parts[0])
	}
	for i, part := range parts {
		if part != "*" {
			parts[i] = myName(database.Unquote(part))
		}
	}
	return strings.Join(parts, "."), nil
}

// grants compares a Grant with the server.
type grants struct {
	object
	who          account
	on           string
	wanted, held database.Privileges
}

func (g Grant) compare(ctx context.Context, env states.Env) (now grants, err error) {
	now.who = account{g.User, g.Host}
	listed := strings.Join(g.Privileges, ",")
	if now.wanted, err = database.ParsePrivileges(listed); err != nil {
		return now, err
	}
	if g.GrantOption {
		now.wanted = append(now.wanted, database.Privilege{Name: database.GrantOption})
	}
	if now.on, err = g.objectSQL(); err != nil {
		return now, err
	}
	if now.object, err = find(ctx, env, g.MySQL, "Grant", listed+" on "+g.Database+" to "+now.who.String(), now.who.query()); now.row != nil {
		now.held, err = database.Granted(ctx, env.Host, now.client, now.who.sql(), now.on)
	}
	return now, err
}

// statements grants or revokes. The grant option has a statement of its own, as it cannot be listed beside ALL.
func (g grants) statements(verb, preposition string, privileges database.Privileges) (all []string) {
	option := database.Privilege{Name: database.GrantOption}
	rest := slices.DeleteFunc(slices.Clone(privileges), func(p database.Privilege) bool { return p == option })
	tail := " ON " + g.on + " " + preposition + " " + g.who.sql()
	if len(rest) > 0 {
		all = append(all, verb+" "+rest.SQL()+tail)
	}
	if len(rest) < len(privileges) {
		all = append(all, verb+" "+option.Name+tail)
	}
	return all
}

// GrantsPresent grants a MySQL account privileges on an object.
type GrantsPresent struct {
	Grant
	RevokeFirst bool        `arg:"revoke_first"` // Revoke its other privileges on the object.
	SSLOption   value.Value `arg:"ssl_option"`   // What the account must connect with, set when privileges are granted: a list of SSL: True, X509: True, or SUBJECT, ISSUER and CIPHER with their texts.
}

// Plan implements states.State.
func (s GrantsPresent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	requirements, err := s.requirements()
	if err != nil {
		return states.Plan{}, err
	}
	now, err := s.compare(ctx, env)
	if err != nil {
		return states.Plan{}, err
	} else if now.row == nil { // MariaDB's GRANT would make the account, with no password.
		return states.Plan{}, host.Absentf("there is no MySQL user %s", now.who)
	}
	var statements []string
	if s.RevokeFirst {
		statements = now.statements("REVOKE", "FROM", surplus(now.held, now.wanted))
	}
	if statements == nil && len(surplus(now.wanted, now.held)) == 0 {
		return now.unchanged(), nil
	}
	if requirements != "" { // Before the grant, so that the account never has that without them.
		statements = append(statements, "ALTER USER "+now.who.sql()+" REQUIRE "+requirements)
	}
	return now.run("Grant "+now.name+" has been added", "MySQL grant "+s.Name+" is set to be created", value.MapOf(s.Name, "Present"),
		append(statements, now.statements("GRANT", "TO", now.wanted)...)...), nil
}

// surplus returns those of some privileges that others do not cover.
func surplus(some, others database.Privileges) database.Privileges {
	return slices.DeleteFunc(slices.Clone(some), others.Covers)
}

func (s GrantsPresent) requirements() (string, error) {
	if !value.Truthy(s.SSLOption) {
		return "", nil
	}
	items, isList := value.Sequence(s.SSLOption)
	if !isList {
		items = []value.Value{s.SSLOption}
	}
	var terms []string
	for _, item := range items {
		options, ok := item.(*value.Map)
		if !ok {
			return "", fmt.Errorf(`"ssl_option" wants mappings such as "SSL: True", not %s`, value.Repr(item))
		}
		for key, v := range options.All() {
			switch name := strings.ToUpper(value.Str(key)); name {
			case "SSL", "X509":
				if value.Truthy(v) {
					terms = append(terms, name)
				}
			case "SUBJECT", "ISSUER", "CIPHER":
				terms = append(terms, name+" "+myText(value.Str(v)))
			default:
				return "", fmt.Errorf(`"ssl_option" has %s, which is not SSL, X509, SUBJECT, ISSUER or CIPHER`, value.Repr(key))
			}
		}
	}
	return strings.Join(terms, " AND "), nil
}

// GrantsAbsent revokes those of the given privileges that a MySQL account has on an object.
type GrantsAbsent struct{ Grant }

// Plan implements states.State.
func (s GrantsAbsent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	now, err := s.compare(ctx, env)
	// ALL covers whatever is held, and a held ALL covers whatever is named.
	revoked := slices.DeleteFunc(slices.Clone(now.wanted), func(p database.Privilege) bool {
		return p.Name == "USAGE" || !now.held.Covers(p) && !slices.ContainsFunc(now.held, database.Privileges{p}.Covers)
	})
	if len(revoked) == 0 {
		return states.Plan{Comment: "Grant " + now.name + " is not present, so it cannot be revoked"}, err
	}
	return now.run("Grant "+now.name+" has been revoked", "MySQL grant "+s.Name+" is set to be revoked", value.MapOf(s.Name, "Absent"),
		now.statements("REVOKE", "FROM", revoked)...), err
}
