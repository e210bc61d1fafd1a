package sql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Access names a role's privileges on an object.
type Access struct {
	Name       string   `arg:"name,required"`                                                                                    // The role, or public for everyone.
	ObjectName string   `arg:"object_name,required"`                                                                             // The object: ALL for every table or sequence of the schema; a function with its argument types.
	ObjectType string   `arg:"object_type,required" choices:"table,sequence,schema,tablespace,language,database,group,function"` // Its kind. For group, the role is made a member.
	Privileges []string `arg:"privileges"`                                                                                       // Such as SELECT, or ALL. None for a group.
	Prepend    string   `arg:"prepend" default:"public"`                                                                         // The schema of a table, sequence or function.
	Postgres
}

// catalog says where PostgreSQL keeps one kind of object.
type catalog struct {
	table, prefix string // Its columns are the prefix and name or acl.
	code          string // For acldefault.
	filter        string
	privileges    string
}

func (c catalog) owner() string {
	if c.table == "pg_database" {
		return "datdba"
	}
	return c.prefix + "owner"
}

func (a Access) catalog() catalog {
	schema := "to_regnamespace(" + pgText(pgName(a.Prepend)) + ")"
	inSchema := " AND relnamespace = " + schema
	return map[string]catalog{
		"table":      {"pg_class", "rel", "r", " AND relkind IN ('r', 'p', 'v', 'm', 'f')" + inSchema, "SELECT INSERT UPDATE DELETE TRUNCATE REFERENCES TRIGGER"},
		"sequence":   {"pg_class", "rel", "s", " AND relkind = 'S'" + inSchema, "USAGE SELECT UPDATE"},
		"schema":     {"pg_namespace", "nsp", "n", "", "CREATE USAGE"},
		"tablespace": {"pg_tablespace", "spc", "t", "", "CREATE"},
		"language":   {"pg_language", "lan", "l", "", "USAGE"},
		"database":   {"pg_database", "dat", "d", "", "CREATE CONNECT TEMPORARY"},
		"function":   {"pg_proc", "pro", "f", " AND pronamespace = " + schema, "EXECUTE"},
	}[a.ObjectType]
}

// standing is how far a role has the privileges.
type standing struct {
	object
	what                string // As GRANT and REVOKE take it.
	grantee             string
	any, all, grantable bool
}

func (a Access) membership(ctx context.Context, env states.Env) (standing, error) {
	if len(a.Privileges) > 0 {
		return standing{}, errors.New(`"privileges" cannot be given for a group`)
	}
	o, err := find(ctx, env, a.Postgres, "", a.ObjectName, membershipQuery(a.ObjectName, a.Name))
	return standing{o, pgName(a.ObjectName), pgName(a.Name), o.row != nil, o.row != nil, o.row != nil && o.row[0] == "t"}, err
}

// wanted checks the privileges, and spells out ALL.
func (a Access) wanted() ([]string, error) {
	known := strings.Fields(a.catalog().privileges)
	var names []string
	for _, name := range args.CommaSeparated(a.Privileges) {
		switch name = strings.ToUpper(name); name {
		case "ALL", "ALL PRIVILEGES":
			return known, nil
		case "TEMP":
			name = "TEMPORARY"
		}
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("%q is not a privilege on a %s, which has ALL, %s", name, a.ObjectType, strings.Join(known, ", "))
		}
		names = append(names, name)
	}
	if names == nil {
		return nil, errors.New(`"privileges" is needed for a ` + a.ObjectType)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

func (a Access) standing(ctx context.Context, env states.Env) (standing, error) {
	if a.ObjectType == "group" {
		return a.membership(ctx, env)
	}
	names, err := a.wanted()
	if err != nil {
		return standing{}, err
	}
	c, kind := a.catalog(), strings.ToUpper(a.ObjectType)
	every := a.ObjectName == "ALL" && c.table == "pg_class"
	which := c.prefix + "name = " + pgText(a.ObjectName)
	if function, types, typed := strings.Cut(a.ObjectName, "("); every {
		which = "true"
	} else if typed && c.table == "pg_proc" {
		which = "o.oid = to_regprocedure(" + pgText(pgName(a.Prepend)+"."+pgName(function)+"("+types) + ")"
	}
	grantee, granteeID := pgName(a.Name), "(SELECT oid FROM pg_roles WHERE rolname = "+pgText(a.Name)+")"
	if strings.EqualFold(a.Name, "public") {
		grantee, granteeID = "PUBLIC", "0"
	}
	// For each object, count the wanted privileges that are granted to the role itself. The server quotes the names.
	o, err := find(ctx, env, a.Postgres, "", strings.Join(a.Privileges, ","), fmt.Sprintf(
		`SELECT string_agg(identity, ', '), max(held) > 0, min(held) = %[1]d, min(grantable) = %[1]d FROM (
			SELECT (pg_identify_object(o.tableoid, o.oid, 0)).identity, count(DISTINCT privilege_type) AS held,
				count(DISTINCT privilege_type) FILTER (WHERE is_grantable) AS grantable
			FROM %[2]s o LEFT JOIN aclexplode(coalesce(%[3]sacl, acldefault('%[4]s', %[8]s)))
				ON grantee = %[5]s AND privilege_type IN ('%[6]s')
			WHERE %[7]s GROUP BY o.tableoid, o.oid) objects HAVING count(*) > 0`,
		len(names), c.table, c.prefix, c.code, granteeID, strings.Join(names, "', '"), which+c.filter, c.owner()))
	if o.row == nil {
		return standing{all: every, grantable: every}, err
	}
	if slices.Equal(names, strings.Fields(c.privileges)) { // A newer server has more of them.
		names = []string{"ALL"}
	}
	return standing{o, strings.Join(names, ", ") + " ON " + kind + " " + o.row[0], grantee, o.row[1] == "t", o.row[2] == "t", o.row[3] == "t"}, nil
}

func (s standing) plan(verb, change, statement string) states.Plan {
	subject := "The privilege(s): " + s.name
	return s.run(subject+" have been "+verb+" "+s.key, subject+" are set to be "+verb+" "+s.key, value.MapOf(s.key, change), statement)
}

// PrivilegesPresent grants a PostgreSQL role privileges on an object in maintenance_db. It keeps any others that the role has.
type PrivilegesPresent struct {
	Access
	GrantOption bool `arg:"grant_option"` // The role may grant them to others.
}

// Plan implements states.State.
func (s PrivilegesPresent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	now, err := s.standing(ctx, env)
	switch {
	case err != nil || now.all && (now.grantable || !s.GrantOption):
		return states.Plan{Comment: "The requested privilege(s) are already set"}, err
	case now.what == "":
		return states.Plan{}, host.Absentf("there is no %s %s", s.ObjectType, s.ObjectName)
	}
	grant := "GRANT " + now.what + " TO " + now.grantee
	if s.GrantOption && s.ObjectType == "group" {
		grant += " WITH ADMIN OPTION"
	} else if s.GrantOption {
		grant += " WITH GRANT OPTION"
	}
	return now.plan("granted to", "Present", grant), nil
}

// PrivilegesAbsent revokes those of the given privileges that a PostgreSQL role has on an object in maintenance_db.
type PrivilegesAbsent struct{ Access }

// Plan implements states.State.
func (s PrivilegesAbsent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	now, err := s.standing(ctx, env)
	if !now.any {
		return states.Plan{Comment: "The requested privilege(s) are not set so cannot be revoked"}, unlessDatabaseIsGone(err)
	}
	return now.plan("revoked from", "Absent", "REVOKE "+now.what+" FROM "+now.grantee), err
}
