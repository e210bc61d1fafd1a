package sql

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/database"
	"github.com/natron-cm/natron/internal/modules/config"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Postgres holds the arguments that lead to a PostgreSQL server.
type Postgres struct {
	User          string    `arg:"user"`               // The account that runs psql; postgres for a local socket.
	MaintenanceDB string    `arg:"maintenance_db"`     // The database to connect to. Default: the option postgres.maintenance_db, or postgres.
	DBUser        string    `arg:"db_user"`            // The role to connect as. Default: the option postgres.user.
	DBPassword    args.Text `arg:"db_password,secret"` // Its password. Default: the option postgres.pass.
	DBHost        string    `arg:"db_host"`            // The server, or the folder of its socket. Default: the option postgres.host.
	DBPort        string    `arg:"db_port"`            // Its port. Default: the option postgres.port.
}

func (p Postgres) client(ctx context.Context, env states.Env) (database.Client, error) {
	server := database.Postgres{RunAs: p.User, User: p.DBUser, Password: string(p.DBPassword), Host: p.DBHost, Port: p.DBPort, Database: p.MaintenanceDB}
	err := config.FillUnset(ctx, env.Scope, "postgres.", server.Options())
	return server.Client(env.Host), err
}

func (p Postgres) in(name string) Postgres {
	p.MaintenanceDB = name
	return p
}

func pgName(name string) string { return database.PostgresName(name) }
func pgText(text string) string { return database.PostgresText(text) }

// unlessDatabaseIsGone is for the states that remove: a database that has been dropped holds nothing.
func unlessDatabaseIsGone(err error) error {
	if host.IsAbsent(err) && strings.Contains(err.Error(), `FATAL:  database "`) {
		return nil
	}
	return err
}

// atomic makes statements one transaction.
func atomic(statements ...string) []string {
	return slices.Concat([]string{"BEGIN"}, statements, []string{"COMMIT"})
}

// DatabasePresent makes sure that a PostgreSQL database exists. It fails for one with another encoding or locale, as those cannot be changed.
type DatabasePresent struct {
	Name         string `arg:"name,required"` // The database.
	Tablespace   string `arg:"tablespace"`    // Its default tablespace.
	Encoding     string `arg:"encoding"`      // Its character encoding.
	Collate      string `arg:"lc_collate"`    // Its sort order.
	Ctype        string `arg:"lc_ctype"`      // Its character classes.
	Owner        string `arg:"owner"`         // The role that owns it.
	OwnerRecurse bool   `arg:"owner_recurse"` // When the owner changes, give it the database's schemas, tables, views, sequences and routines too.
	Template     string `arg:"template"`      // The database that a new one is a copy of.
	Postgres
}

// handOver changes the owner of all that users have made in a database. A column's sequence follows its table.
const handOver = `DECLARE o record; BEGIN FOR o IN
	SELECT i.type, i.identity FROM (
		SELECT tableoid, oid, oid AS space FROM pg_namespace
		UNION ALL SELECT tableoid, oid, relnamespace FROM pg_class WHERE relkind IN ('r', 'p', 'v', 'm', 'f', 'S')
		UNION ALL SELECT tableoid, oid, pronamespace FROM pg_proc
	) x JOIN pg_namespace n ON n.oid = x.space, pg_identify_object(x.tableoid, x.oid, 0) i
	WHERE n.nspname !~ '^(pg_|information_schema$)' AND NOT EXISTS (SELECT FROM pg_depend d WHERE d.classid = x.tableoid AND d.objid = x.oid
		AND (d.deptype = 'e' OR i.type = 'sequence' AND d.deptype IN ('a', 'i')))
	LOOP EXECUTE format('ALTER %s %s OWNER TO %I', o.type, o.identity, current_setting('natron.owner')); END LOOP; END`

// Plan implements states.State.
func (s DatabasePresent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	o, err := s.find(ctx, env, "Database", s.Name)
	if o.row == nil {
		return o.change("created", "Present", "CREATE DATABASE "+pgName(s.Name)+clause("OWNER", pgName, s.Owner)+clause("TEMPLATE", pgName, s.Template)+
			clause("ENCODING", pgText, s.Encoding)+clause("LC_COLLATE", pgText, s.Collate)+clause("LC_CTYPE", pgText, s.Ctype)+clause("TABLESPACE", pgName, s.Tablespace)), err
	}
	owner, tablespace, collate, ctype, encoding := o.row[0], o.row[1], o.row[2], o.row[3], o.row[4]
	spelling := func(locale string) string { return strings.ToLower(strings.ReplaceAll(locale, "-", "")) } // en_US.UTF-8 is en_US.utf8.
	sameEncoding := !differs(spelling(s.Encoding), spelling(encoding))
	if !sameEncoding { // It may be an alias, such as UNICODE.
		if sameEncoding, err = o.holds(ctx, env.Host, "pg_char_to_encoding("+pgText(s.Encoding)+") = pg_char_to_encoding("+pgText(encoding)+")"); err != nil {
			return states.Plan{}, err
		}
	}
	if !sameEncoding || differs(spelling(s.Collate), spelling(collate)) || differs(spelling(s.Ctype), spelling(ctype)) {
		return states.Plan{}, fmt.Errorf("Database %s has wrong parameters which couldn't be changed on fly: its encoding or locale (%s, %s) differs", s.Name, collate, ctype)
	}
	var statements []string
	if differs(s.Owner, owner) {
		statements = append(statements, "ALTER DATABASE "+pgName(s.Name)+" OWNER TO "+pgName(s.Owner))
	}
	if differs(s.Tablespace, tablespace) {
		statements = append(statements, "ALTER DATABASE "+pgName(s.Name)+" SET TABLESPACE "+pgName(s.Tablespace))
	}
	if statements == nil {
		return o.unchanged(), nil
	}
	changes := value.MapOf(s.Name, "Parameters changed")
	plan := o.run("Parameters for database "+s.Name+" have been changed", "Database "+s.Name+" exists, but parameters need to be changed", changes, statements...)
	if s.OwnerRecurse && differs(s.Owner, owner) { // This comes first, so that it is tried again if it fails.
		o.client, err = s.in(s.Name).client(ctx, env)
		plan.Steps = append(o.run("", "", changes, "SET natron.owner = "+pgText(s.Owner), "DO "+pgText(handOver)).Steps, plan.Steps...)
	}
	return plan, err
}

// DatabaseAbsent drops a PostgreSQL database, with all that it holds.
type DatabaseAbsent struct {
	Name string `arg:"name,required"` // The database.
	Postgres
}

// Plan implements states.State.
func (s DatabaseAbsent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	return s.remove(ctx, env, "Database", s.Name, "DROP DATABASE "+pgName(s.Name))
}

// TablespacePresent makes sure that a PostgreSQL tablespace exists. It fails for one in another folder.
type TablespacePresent struct {
	Name      string     `arg:"name,required"`      // The tablespace.
	Directory string     `arg:"directory,required"` // An empty folder that the server's account owns.
	Options   *value.Map `arg:"options"`            // Settings such as seq_page_cost. Others stay as they are.
	Owner     string     `arg:"owner"`              // The role that owns it.
	Postgres
}

// Plan implements states.State.
func (s TablespacePresent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	o, err := s.find(ctx, env, "Tablespace", s.Name)
	options, alter := &value.Map{}, "ALTER TABLESPACE "+pgName(s.Name)
	var statements []string
	for key, v := range s.Options.All() {
		if o.row == nil || !slices.Contains(strings.Split(o.row[2], ","), value.Str(key)+"="+value.Str(v)) {
			options.Set(key, v)
			statements = append(statements, alter+" SET ("+pgName(value.Str(key))+" = "+pgText(value.Str(v))+")")
		}
	}
	if o.row == nil {
		create := "CREATE TABLESPACE " + pgName(s.Name) + clause("OWNER", pgName, s.Owner) + " LOCATION " + pgText(s.Directory)
		return o.change("created", "Present", append([]string{create}, statements...)...), err
	}
	if path.Clean(o.row[1]) != path.Clean(s.Directory) {
		return states.Plan{}, fmt.Errorf("Tablespace %s is not at the right location: it is in %s, and cannot be moved", s.Name, o.row[1])
	}
	changes := &value.Map{}
	if options.Len() > 0 {
		changes.Set("options", options)
	}
	if differs(s.Owner, o.row[0]) {
		changes.Set("owner", s.Owner)
		statements = append(statements, alter+" OWNER TO "+pgName(s.Owner))
	}
	if statements == nil {
		return o.unchanged(), nil
	}
	return o.change("altered", changes, atomic(statements...)...), nil
}

// TablespaceAbsent drops an empty PostgreSQL tablespace.
type TablespaceAbsent struct {
	Name string `arg:"name,required"` // The tablespace.
	Postgres
}

// Plan implements states.State.
func (s TablespaceAbsent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	return s.remove(ctx, env, "Tablespace", s.Name, "DROP TABLESPACE "+pgName(s.Name))
}

// Schema names a schema.
type Schema struct {
	Name     string `arg:"name,required"`   // The schema.
	Database string `arg:"dbname,required"` // The database that it is in.
	Postgres
}

// SchemaPresent makes sure that a PostgreSQL schema exists.
type SchemaPresent struct {
	Schema
	Owner string `arg:"owner"` // The role that owns a new schema. As in Salt, one that exists keeps its owner.
}

// Plan implements states.State.
func (s SchemaPresent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	o, err := s.in(s.Database).find(ctx, env, "Schema", s.Name)
	subject, place := "Schema "+s.Name, " in database "+s.Database
	if o.row != nil {
		return states.Plan{Comment: subject + " already exists" + place}, nil
	}
	return o.run(subject+" has been created"+place, subject+" is set to be created"+place+".", value.MapOf(s.Name, "Present"),
		"CREATE SCHEMA "+pgName(s.Name)+clause("AUTHORIZATION", pgName, s.Owner)), err
}

// SchemaAbsent drops an empty PostgreSQL schema.
type SchemaAbsent struct{ Schema }

// Plan implements states.State.
func (s SchemaAbsent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	plan, err := s.in(s.Database).remove(ctx, env, "Schema", s.Name, "DROP SCHEMA "+pgName(s.Name))
	return plan, unlessDatabaseIsGone(err)
}

// ExtensionPresent makes sure that an extension is installed in the PostgreSQL database maintenance_db.
type ExtensionPresent struct {
	Name    string    `arg:"name,required"` // The extension.
	Schema  string    `arg:"schema"`        // The schema for its objects. It is moved there from another.
	Version args.Text `arg:"ext_version"`   // Its version. It is updated from another.
	Postgres
	_ struct{} `inert:"if_not_exists" unsupported:"from_version"`
}

// Plan implements states.State.
func (s ExtensionPresent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	o, err := s.find(ctx, env, "Extension", s.Name)
	extension, version := "EXTENSION "+pgName(s.Name), string(s.Version)
	if o.row == nil {
		return o.change("installed", "Installed", "CREATE "+extension+clause("SCHEMA", pgName, s.Schema)+clause("VERSION", pgText, version)), err
	}
	var statements []string
	if differs(s.Schema, o.row[0]) {
		statements = append(statements, "ALTER "+extension+" SET SCHEMA "+pgName(s.Schema))
	}
	if differs(version, o.row[1]) {
		statements = append(statements, "ALTER "+extension+" UPDATE TO "+pgText(version))
	}
	if statements == nil {
		return o.unchanged(), nil
	}
	return o.change("upgraded", "Upgraded", atomic(statements...)...), nil
}

// ExtensionAbsent drops an extension from the PostgreSQL database maintenance_db.
type ExtensionAbsent struct {
	Name     string `arg:"name,required"` // The extension.
	Cascade  bool   `arg:"cascade"`       // Drop what depends on it too.
	Restrict bool   `arg:"restrict"`      // Fail if anything depends on it, which is the default. It wins over cascade.
	Postgres
	_ struct{} `inert:"if_exists"`
}

// Plan implements states.State.
func (s ExtensionAbsent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	drop := "DROP EXTENSION " + pgName(s.Name)
	if s.Cascade && !s.Restrict {
		drop += " CASCADE"
	}
	plan, err := s.remove(ctx, env, "Extension", s.Name, drop)
	return plan, unlessDatabaseIsGone(err)
}
