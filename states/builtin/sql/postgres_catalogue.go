package sql

import (
	"context"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/database"
	"github.com/natron-cm/natron/states"
)

// catalogue lists all that the states ask about by name. Starting psql costs far more than any of these.
func catalogue() []string {
	return []string{
		"SELECT 'Role', rolname, rolcreatedb, rolcreaterole, rolsuper, rolreplication, rolinherit, rolcanlogin FROM pg_roles",
		"SELECT 'Database', datname, pg_get_userbyid(datdba), spcname, datcollate, datctype, pg_encoding_to_char(encoding) " +
			"FROM pg_database JOIN pg_tablespace t ON t.oid = dattablespace",
		"SELECT 'Tablespace', spcname, pg_get_userbyid(spcowner), pg_tablespace_location(oid), array_to_string(spcoptions, ',') FROM pg_tablespace",
		"SELECT 'Schema', nspname FROM pg_namespace",
		"SELECT 'Extension', extname, nspname, extversion FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace",
		"SELECT 'Member of ' || pg_get_userbyid(roleid), pg_get_userbyid(member) FROM pg_auth_members",
	}
}

// passwords is apart from the catalogue, since only a superuser may ask it.
const passwords = "SELECT 'Password', rolname, rolpassword FROM pg_authid" //nolint:gosec // It is a query.

// stored cuts a name as the server does.
func stored(name string) string {
	const longest = 63
	return strings.ToValidUTF8(name[:min(len(name), longest)], "")
}

// listed returns what queries say of one object, or nil if it is not there.
func listed(ctx context.Context, h host.Reader, c database.Client, kind, name string, queries ...string) ([]string, error) {
	listing, err := c.List(ctx, h, queries...)
	return listing[[2]string{kind, stored(name)}], err
}

// find connects, and looks an object up in the catalogue.
func (p Postgres) find(ctx context.Context, env states.Env, kind, name string) (o object, err error) {
	o = object{kind: kind, name: name, key: env.Self.Name}
	if kind == "User" || kind == "Group" {
		kind = "Role"
	}
	if o.client, err = p.client(ctx, env); err == nil {
		o.row, err = listed(ctx, env.Host, o.client, kind, name, catalogue()...)
	}
	return o, err
}

// remove plans the statement drop, if the catalogue has the object.
func (p Postgres) remove(ctx context.Context, env states.Env, kind, name, drop string) (states.Plan, error) {
	o, err := p.find(ctx, env, kind, name)
	return o.removal(drop), err
}

// holds has the server judge a condition.
func (o object) holds(ctx context.Context, h host.Reader, condition string) (bool, error) {
	row, err := o.client.Row(ctx, h, "SELECT 1 WHERE "+condition)
	return row != nil, err
}
