// Package sql owns the postgres_* and mysql_* state types.
package sql

import (
	"context"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/database"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Types lists the package's state types.
func Types() []states.Type {
	return []states.Type{
		states.Define[UserPresent]("postgres_user.present"), states.Define[UserAbsent]("postgres_user.absent"),
		states.Define[GroupPresent]("postgres_group.present"), states.Define[GroupAbsent]("postgres_group.absent"),
		states.Define[DatabasePresent]("postgres_database.present"), states.Define[DatabaseAbsent]("postgres_database.absent"),
		states.Define[TablespacePresent]("postgres_tablespace.present"), states.Define[TablespaceAbsent]("postgres_tablespace.absent"),
		states.Define[SchemaPresent]("postgres_schema.present"), states.Define[SchemaAbsent]("postgres_schema.absent"),
		states.Define[ExtensionPresent]("postgres_extension.present"), states.Define[ExtensionAbsent]("postgres_extension.absent"),
		states.Define[PrivilegesPresent]("postgres_privileges.present"), states.Define[PrivilegesAbsent]("postgres_privileges.absent"),
		states.Define[MySQLUserPresent]("mysql_user.present"), states.Define[MySQLUserAbsent]("mysql_user.absent"),
		states.Define[MySQLDatabasePresent]("mysql_database.present"), states.Define[MySQLDatabaseAbsent]("mysql_database.absent"),
		states.Define[GrantsPresent]("mysql_grants.present"), states.Define[GrantsAbsent]("mysql_grants.absent"),
	}
}

// connection is the arguments that lead to a server.
type connection interface {
	client(ctx context.Context, env states.Env) (database.Client, error)
}

// object is something in a server that a state is about.
type object struct {
	client database.Client
	kind   string   // Such as Database.
	name   string   // For comments.
	key    string   // For changes.
	row    []string // What the server knows of it; nil if it is not there.
}

// find connects, and runs the query that describes an object.
func find(ctx context.Context, env states.Env, c connection, kind, name, query string) (o object, err error) {
	o = object{kind: kind, name: name, key: env.Self.Name}
	if o.client, err = c.client(ctx, env); err == nil {
		o.row, err = o.client.Row(ctx, env.Host, query)
	}
	return o, err
}

func (o object) unchanged() states.Plan {
	return states.Plan{Comment: o.kind + " " + o.name + " is already present"}
}

// run plans statements as one step.
func (o object) run(comment, pending string, changes *value.Map, statements ...string) states.Plan {
	plan := states.Plan{Comment: comment, Pending: pending}
	plan.Add(changes, func(ctx context.Context, w host.Writer) error { return o.client.Exec(ctx, w, statements...) })
	return plan
}

// change is run with the usual comments, for a verb such as "created".
func (o object) change(verb string, change value.Value, statements ...string) states.Plan {
	return o.run("The "+strings.ToLower(o.kind)+" "+o.name+" has been "+verb, o.kind+" "+o.name+" is set to be "+verb,
		value.MapOf(o.key, change), statements...)
}

// remove plans the statement drop, if the query finds the object.
func remove(ctx context.Context, env states.Env, c connection, kind, name, query, drop string) (states.Plan, error) {
	o, err := find(ctx, env, c, kind, name, query)
	return o.removal(drop), err
}

func (o object) removal(drop string) states.Plan {
	subject := o.kind + " " + o.name
	if o.row == nil {
		return states.Plan{Comment: subject + " is not present, so it cannot be removed"}
	}
	return o.run(subject+" has been removed", subject+" is set to be removed", value.MapOf(o.key, "Absent"), drop)
}

// clause gives a keyword and its quoted operand, or nothing if there is no operand.
func clause(keyword string, quote func(string) string, operand string) string {
	if operand == "" {
		return ""
	}
	return " " + keyword + " " + quote(operand)
}

// differs reports whether something is wanted that is not what is there.
func differs(wanted, actual string) bool { return wanted != "" && wanted != actual }
