package sql

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/database"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Role holds what users and groups have in common. A right that is not given stays as it is.
type Role struct {
	Name            string    `arg:"name,required"`                                    // The role.
	CreateDB        *bool     `arg:"createdb"`                                         // It may create databases.
	CreateRoles     *bool     `arg:"createroles"`                                      // It may create roles.
	Superuser       *bool     `arg:"superuser"`                                        // It is a superuser.
	Replication     *bool     `arg:"replication"`                                      // It may start replication.
	Inherit         *bool     `arg:"inherit"`                                          // It has the privileges of its groups.
	Login           *bool     `arg:"login"`                                            // It may log in. A new user may, and a new group may not.
	Password        args.Text `arg:"password,secret"`                                  // Its password, or a hash as PostgreSQL stores it. False removes the password.
	Encrypted       string    `arg:"encrypted" choices:"True,False,md5,scram-sha-256"` // How the password is hashed. Otherwise as the server is set, and either kind that is there will do.
	RefreshPassword bool      `arg:"refresh_password"`                                 // Set the password on every run, for a server that does not let its hash be read.
	Groups          []string  `arg:"groups"`                                           // Roles that it is a member of, as a list or with commas. It may be in others too.
	Postgres
}

// UserPresent makes sure that a PostgreSQL role that logs in exists, with the given rights and password.
type UserPresent struct {
	Role
	DefaultPassword args.Text `arg:"default_password,secret"` // The password of a new role, if password is not given.
	ValidUntil      string    `arg:"valid_until"`             // When the password expires: a date and time, or infinity.
}

// Plan implements states.State.
func (s UserPresent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	return s.plan(ctx, env, "User")
}

// GroupPresent makes sure that a PostgreSQL role for others to be members of exists.
type GroupPresent struct{ Role }

// Plan implements states.State.
func (s GroupPresent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	return UserPresent{Role: s.Role}.plan(ctx, env, "Group")
}

func (s UserPresent) plan(ctx context.Context, env states.Env, kind string) (states.Plan, error) {
	o, err := s.find(ctx, env, kind, s.Name)
	if err != nil {
		return states.Plan{}, err
	}
	isNew := o.row == nil
	if isNew {
		s.Login, s.Password = cmp.Or(s.Login, new(kind == "User")), cmp.Or(s.Password, s.DefaultPassword)
	}
	updates := &value.Map{}
	settings := s.rights(o.row, updates)
	if s.ValidUntil != "" {
		same, err := o.holds(ctx, env.Host, "(SELECT coalesce(rolvaliduntil, 'infinity') FROM pg_roles WHERE rolname = "+pgText(s.Name)+") = "+pgText(s.ValidUntil))
		if err != nil {
			return states.Plan{}, err
		} else if !same {
			updates.Set("valid_until", s.ValidUntil)
			settings += " VALID UNTIL " + pgText(s.ValidUntil)
		}
	}
	password, err := s.passwordClause(ctx, env, o)
	if err != nil {
		return states.Plan{}, err
	}
	if settings += password; password != "" {
		updates.Set("password", true)
	}
	var statements []string
	if isNew {
		statements = []string{"CREATE ROLE " + pgName(s.Name) + settings}
	} else if settings != "" {
		statements = []string{"ALTER ROLE " + pgName(s.Name) + settings}
	}
	groups, err := s.missingGroups(ctx, env.Host, o.client)
	for _, group := range groups {
		updates.Set("groups", value.ListOf(groups))
		statements = append(statements, "GRANT "+pgName(group)+" TO "+pgName(s.Name))
	}
	switch {
	case isNew:
		return o.change("created", "Present", atomic(statements...)...), err
	case statements != nil:
		return o.change("updated", updates, atomic(statements...)...), err
	}
	return o.unchanged(), err
}

// rights returns the keywords for the rights that differ from the row's, and notes them in updates.
func (r Role) rights(row []string, updates *value.Map) (keywords string) {
	for i, right := range []struct {
		argument, keyword string
		wanted            *bool
	}{
		{"createdb", "CREATEDB", r.CreateDB}, {"createroles", "CREATEROLE", r.CreateRoles}, {"superuser", "SUPERUSER", r.Superuser},
		{"replication", "REPLICATION", r.Replication}, {"inherit", "INHERIT", r.Inherit}, {"login", "LOGIN", r.Login},
	} {
		if right.wanted == nil || row != nil && *right.wanted == (row[i] == "t") {
			continue
		}
		updates.Set(right.argument, *right.wanted)
		if !*right.wanted {
			right.keyword = "NO" + right.keyword
		}
		keywords += " " + right.keyword
	}
	return keywords
}

// passwordClause returns nothing if the password is right as it is.
func (r Role) passwordClause(ctx context.Context, env states.Env, o object) (string, error) {
	password := database.PostgresPassword{Role: r.Name, Text: string(r.Password), Method: r.Encrypted}
	given := env.Self.Args.At("password")
	if given == true {
		return "", errors.New(`"password" is True: quote it if that is the password`)
	} else if password.Text == "" {
		return "", nil
	}
	if o.row != nil && !r.RefreshPassword {
		hash, err := listed(ctx, env.Host, o.client, "Password", r.Name, passwords)
		if err != nil {
			return "", fmt.Errorf("cannot compare the password, which refresh_password would set regardless: %w", err)
		}
		if hash != nil && (given == false && hash[0] == "" || given != false && password.Matches(hash[0])) {
			return "", nil
		}
	}
	if given == false {
		return " PASSWORD NULL", nil
	}
	return password.Clause(ctx, env.Host, o.client)
}

func membershipQuery(group, member string) string {
	return "SELECT admin_option FROM pg_auth_members WHERE pg_get_userbyid(roleid) = " + pgText(group) +
		" AND pg_get_userbyid(member) = " + pgText(member) + " ORDER BY 1 DESC"
}

func (r Role) missingGroups(ctx context.Context, h host.Reader, c database.Client) (missing []string, err error) {
	for _, group := range args.CommaSeparated(r.Groups) {
		row, err := listed(ctx, h, c, "Member of "+stored(group), r.Name, catalogue()...)
		if err != nil {
			return nil, err
		} else if row == nil {
			missing = append(missing, group)
		}
	}
	return missing, nil
}

// UserAbsent drops a PostgreSQL role that owns nothing.
type UserAbsent struct {
	Name string `arg:"name,required"` // The role.
	Postgres
}

func (s UserAbsent) plan(ctx context.Context, env states.Env, kind string) (states.Plan, error) {
	return s.remove(ctx, env, kind, s.Name, "DROP ROLE "+pgName(s.Name))
}

// Plan implements states.State.
func (s UserAbsent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	return s.plan(ctx, env, "User")
}

// GroupAbsent drops a PostgreSQL role that owns nothing. Its members stay.
type GroupAbsent struct{ UserAbsent }

// Plan implements states.State.
func (s GroupAbsent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	return s.plan(ctx, env, "Group")
}
