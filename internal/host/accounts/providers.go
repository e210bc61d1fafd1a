package accounts

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/command"
)

func run(lists ...argv.List) ([]command.Spec, error) {
	specs := make([]command.Spec, len(lists))
	for i, list := range lists {
		specs[i] = list.Tool()
	}
	return specs, nil
}

// feed keeps a secret off the command line, which every user of the host can read.
func feed(secret string, list argv.List) ([]command.Spec, error) {
	spec := list.Tool()
	spec.Stdin = strings.NewReader(secret + "\n")
	return []command.Spec{spec}, nil
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func (c AddUser) groupName() string {
	if c.Group == nil {
		return ""
	}
	return c.Group.Name
}

func (c AddUser) ownGroupIs(want bool) bool {
	return c.Group == nil && c.OwnGroup != nil && *c.OwnGroup == want
}

// shadowUtils drives the tools of nearly every Linux.
func shadowUtils(change Change) ([]command.Spec, error) {
	switch c := change.(type) {
	case AddUser:
		return run(argv.Of("useradd", either(c.CreateHome, "-m", "-M")).With(argv.Given("-u", c.UID)).
			If(c.NonUnique && c.UID != nil, "-o").Option("-g", c.groupName()).If(c.ownGroupIs(true), "-U").If(c.ownGroupIs(false), "-N").
			Option("-G", strings.Join(c.Groups, ",")).Option("-d", c.Home).Option("-s", c.Shell).Option("-c", c.Gecos).
			If(c.System, "-r").If(c.NoLogInit, "-l").Add(c.Name))
	case ModifyUser:
		return run(argv.Of("usermod").With(argv.Given("-u", c.UID), argv.Given("-g", c.GID), argv.Given("-d", c.Home),
			argv.Given("-s", c.Shell), argv.Given("-c", c.Gecos), argv.Given("-l", c.NewName)).
			If(c.NonUnique && c.UID != nil, "-o").If(c.MoveHome && c.Home != nil, "-m").Add(c.Name))
	case DeleteUser:
		return run(argv.Of("userdel").If(c.Purge, "-r").If(c.Force, "-f").Add(c.Name))
	case SetHash:
		return setLinuxHash(c)
	case SetLock:
		return run(argv.Of("usermod", either(c.Locked, "-L", "-U"), c.Name))
	case SetLimit:
		flags := map[Limit]string{LastChange: "-d", MinDays: "-m", MaxDays: "-M", WarnDays: "-W", InactDays: "-I", Expire: "-E"}
		if flag, ok := flags[c.Limit]; ok {
			return run(argv.Of("chage", flag, strconv.Itoa(c.To), c.Name))
		}
	case AddGroup:
		return run(argv.Of("groupadd").With(argv.Given("-g", c.GID)).If(c.NonUnique && c.GID != nil, "-o").If(c.System, "-r").Add(c.Name))
	case SetGID:
		return run(argv.Of("groupmod", "-g", strconv.Itoa(c.GID)).If(c.NonUnique, "-o").Add(c.Name))
	case DeleteGroup:
		return run(argv.Of("groupdel", c.Name))
	case SetMember:
		return run(argv.Of("gpasswd", either(c.Member, "-a", "-d"), c.User, c.Group))
	}
	return nil, fmt.Errorf("shadow-utils cannot make the change %+v", change)
}

func setLinuxHash(c SetHash) ([]command.Spec, error) {
	if c.Hash == "" {
		return run(argv.Of("passwd", "-d", c.Name))
	}
	return feed(c.Name+":"+c.Hash, argv.Of("chpasswd", "-e"))
}

// busybox drives the applets of Alpine and other small systems, which can create and remove but not modify.
func busybox(change Change) ([]command.Spec, error) {
	switch c := change.(type) {
	case AddUser:
		if c.NonUnique && c.UID != nil {
			break
		}
		// Without -G, adduser makes a group for an ordinary user and puts a system user in nogroup.
		lists, primary := []argv.List{}, c.groupName()
		if c.System && c.ownGroupIs(true) {
			lists, primary = append(lists, argv.Of("addgroup", "-S", c.Name)), c.Name
		} else if !c.System && c.ownGroupIs(false) {
			primary = "users"
		}
		lists = append(lists, argv.Of("adduser", "-D", "-g", c.Gecos).With(argv.Given("-u", c.UID)).Option("-G", primary).
			Option("-h", c.Home).Option("-s", c.Shell).If(c.System, "-S").If(!c.CreateHome, "-H").Add(c.Name))
		for _, group := range c.Groups {
			lists = append(lists, argv.Of("addgroup", c.Name, group))
		}
		return run(lists...)
	case DeleteUser:
		return run(argv.Of("deluser").If(c.Purge, "--remove-home").Add(c.Name))
	case SetHash:
		return setLinuxHash(c)
	case SetLock:
		return run(argv.Of("passwd", either(c.Locked, "-l", "-u"), c.Name))
	case AddGroup:
		if !c.NonUnique || c.GID == nil {
			return run(argv.Of("addgroup").With(argv.Given("-g", c.GID)).If(c.System, "-S").Add(c.Name))
		}
	case DeleteGroup:
		return run(argv.Of("delgroup", c.Name))
	case SetMember:
		return run(argv.Of(either(c.Member, "addgroup", "delgroup"), c.User, c.Group))
	}
	return nil, fmt.Errorf("BusyBox cannot modify an account, age a password or share an id: install the shadow package")
}

// pw drives FreeBSD's one tool. Names go after -n, or digits would be read as an id.
func pw(change Change) ([]command.Spec, error) {
	switch c := change.(type) {
	case AddUser:
		return run(argv.Of("pw", "useradd", "-n", c.Name).With(argv.Given("-u", c.UID)).If(c.NonUnique, "-o").
			Option("-g", c.groupName()).Option("-G", strings.Join(c.Groups, ",")).Option("-d", c.Home).Option("-s", c.Shell).
			Option("-c", c.Gecos).Option("-L", c.Class).If(c.CreateHome, "-m"))
	case ModifyUser:
		if c.MoveHome && c.Home != nil {
			return nil, fmt.Errorf("pw cannot move a home folder: move it first, with file.rename")
		}
		return run(argv.Of("pw", "usermod", "-n", c.Name).With(argv.Given("-u", c.UID), argv.Given("-g", c.GID), argv.Given("-d", c.Home),
			argv.Given("-s", c.Shell), argv.Given("-c", c.Gecos), argv.Given("-L", c.Class), argv.Given("-l", c.NewName)))
	case DeleteUser:
		return run(argv.Of("pw", "userdel", "-n", c.Name).If(c.Purge, "-r"))
	case SetHash:
		if c.Hash == "" {
			return run(argv.Of("pw", "usermod", "-n", c.Name, "-w", "none"))
		}
		return feed(c.Hash, argv.Of("pw", "usermod", "-n", c.Name, "-H", "0"))
	case SetLock:
		return run(argv.Of("pw", either(c.Locked, "lock", "unlock"), c.Name))
	case SetLimit:
		if flag, ok := map[Limit]string{Expire: "-e", ChangeBy: "-p"}[c.Limit]; ok {
			return run(argv.Of("pw", "usermod", "-n", c.Name, flag, strconv.Itoa(max(c.To, 0))))
		}
	case AddGroup:
		return run(argv.Of("pw", "groupadd", "-n", c.Name).With(argv.Given("-g", c.GID)).If(c.NonUnique, "-o"))
	case SetGID:
		return run(argv.Of("pw", "groupmod", "-n", c.Name, "-g", strconv.Itoa(c.GID)))
	case DeleteGroup:
		return run(argv.Of("pw", "groupdel", "-n", c.Name))
	case SetMember:
		return run(argv.Of("pw", "groupmod", "-n", c.Group, either(c.Member, "-m", "-d"), c.User))
	}
	return nil, fmt.Errorf("FreeBSD's pw cannot make the change %+v", change)
}
