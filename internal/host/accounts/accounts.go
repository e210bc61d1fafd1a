// Package accounts owns users, groups and passwords. It reads the account files itself,
// asks getent about names that they lack, and makes changes through the system's own tools.
package accounts

import (
	"strconv"
	"strings"
)

// User is an entry of the passwd database.
type User struct {
	Name     string
	Password string // The passwd file's own field, usually x or *. See LookupShadow.
	UID, GID int
	Gecos    string
	Home     string
	Shell    string
}

// Group is an entry of the group database.
type Group struct {
	Name     string
	Password string
	GID      int
	Members  []string // Read only.
}

func (u User) key() (string, int)  { return u.Name, u.UID }
func (g Group) key() (string, int) { return g.Name, g.GID }

func parseUser(fields []string) (User, bool) {
	if len(fields) != 7 {
		return User{}, false
	}
	uid, uidErr := strconv.Atoi(fields[2])
	gid, gidErr := strconv.Atoi(fields[3])
	return User{Name: fields[0], Password: fields[1], UID: uid, GID: gid, Gecos: fields[4], Home: fields[5], Shell: fields[6]},
		uidErr == nil && gidErr == nil
}

func parseGroup(fields []string) (Group, bool) {
	if len(fields) != 3 && len(fields) != 4 { // FreeBSD's getent drops an empty last field.
		return Group{}, false
	}
	gid, err := strconv.Atoi(fields[2])
	members := strings.FieldsFunc(strings.Join(fields[3:], ""), func(r rune) bool { return r == ',' })
	return Group{Name: fields[0], Password: fields[1], GID: gid, Members: members}, err == nil
}
