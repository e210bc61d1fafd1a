package mounts

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/accounts"
	"github.com/natron-cm/natron/internal/host/conf"
	"github.com/natron-cm/natron/internal/host/files"
)

// tagOf reads a device that is given as UUID=..., LABEL=... and so on, and returns it as blkid takes it.
func tagOf(device string) (string, bool) {
	tag, text, _ := strings.Cut(device, "=")
	tag = strings.ToUpper(tag)
	return tag + "=" + strings.Trim(text, `"`), slices.Contains([]string{"UUID", "LABEL", "PARTUUID", "PARTLABEL"}, tag)
}

// resolve returns the path, without links, of a device that may be given by a tag.
func resolve(ctx context.Context, h host.Reader, device string) (string, error) {
	token, tagged := tagOf(device)
	if !tagged {
		return realPath(h, device), nil
	}
	tag, text, _ := strings.Cut(token, "=")
	if link := "/dev/disk/by-" + strings.ToLower(tag) + "/" + text; files.Exists(h, link) {
		return realPath(h, link), nil
	}
	result, err := conf.Ask(ctx, h, "findfs", token)
	if err == nil && result.Code != 0 {
		err = host.Absentf("Unable to find a device with %s", token)
	}
	return realPath(h, strings.TrimSpace(result.Stdout)), err
}

// Convert names a device another way: by is device, uuid, label, partuuid or partlabel, or "" to leave it.
func Convert(ctx context.Context, h host.Reader, device, by string) (string, error) {
	tag := strings.ToUpper(by)
	if by == "" || strings.HasPrefix(device, tag+"=") || by == "device" && path.IsAbs(device) {
		return device, nil
	}
	resolved, err := resolve(ctx, h, device)
	if err = cmp.Or(err, conf.CheckWords("device", escape(resolved))); err != nil || by == "device" {
		return resolved, err
	}
	result, err := conf.Ask(ctx, h, "blkid", "-o", "value", "-s", tag, resolved)
	text := strings.TrimSpace(result.Stdout)
	if err == nil && text == "" {
		err = host.Absentf("Device %s cannot be converted to %s", device, by)
	}
	return tag + "=" + text, err
}

// IsOf reports whether what is mounted is want's device. It fails if that does not exist, so that nothing is unmounted for it.
func (m Mounted) IsOf(ctx context.Context, h host.Reader, want Entry) (bool, error) {
	if m.Device == want.Device && (m.number == "" || !want.isBind()) {
		return true, nil
	}
	device, err := resolve(ctx, h, want.Device)
	if err != nil {
		return false, err
	}
	if !path.IsAbs(device) || strings.HasPrefix(want.Device, "//") {
		// To a file system with no device the name means nothing, and to unmount a tmpfs would lose its files.
		deviceless := slices.Contains(strings.Fields("tmpfs ramfs proc sysfs devpts devtmpfs hugetlbfs mqueue debugfs devfs fdescfs procfs"), want.Type)
		_, remote, _ := strings.Cut(want.Device, "#") // As in sshfs#host:/path.
		return deviceless && m.Type == want.Type || path.Clean(cmp.Or(remote, want.Device)) == path.Clean(m.Device), nil
	}
	info, err := files.Stat(h, device)
	if err != nil {
		return false, err
	}
	switch special := info.Special(); {
	case want.isBind():
		mounted, err := files.Stat(h, m.Point)
		return err == nil && info.IsSame(mounted), err
	case info.IsRegular():
		backing, err := conf.Lines(h, "/sys/block/"+path.Base(m.Device)+"/loop/backing_file")
		return slices.Contains(backing, device), err
	default:
		return realPath(h, m.Device) == device || m.number == fmt.Sprintf("%d:%d", special.Major, special.Minor), nil
	}
}

// restrictions are the flags that the kernel always lists when they are on, each with the option that turns it off.
func restrictions() map[string]string {
	return map[string]string{"ro": "rw", "nosuid": "suid", "nodev": "dev", "noexec": "exec", "noatime": "atime", "nodiratime": "diratime", "sync": "async"}
}

// unlisted are the options, or keys of options, that are meant for mount itself and never reach the kernel's list.
const unlisted = "defaults auto noauto nofail nobootwait _netdev user users nouser owner group comment bind rbind loop late failok sw " +
	"bg fg retry intr nointr actimeo port credentials password secretfile reconnect delay_connect nonempty transform_symlinks " +
	"direct-io-mode backup-volfile-servers strictatime shared rshared private rprivate slave rslave"

// Comparison says how a mount's options are held against the wanted ones.
type Comparison struct {
	Ignored   []string          // Further options, or keys of options, that the kernel does not list.
	Translate map[string]string // Options that the kernel lists in other words.
	Recorded  []string          // The fstab's options, with which it was presumably mounted.
}

// Differing lists the wanted options that the mount lacks, and the recorded ones that it has but should no longer.
func (c Comparison) Differing(ctx context.Context, h host.Reader, m Mounted, want Entry) (differing []string) {
	has := map[string]string{}
	for _, option := range slices.Concat(m.Super, m.Options) {
		key, text := c.normal(ctx, h, option)
		has[key] = text
	}
	wanted, ignored := map[string]bool{}, append(strings.Fields(unlisted), c.Ignored...)
	isIgnored := func(option, key string) bool {
		return slices.Contains(ignored, key) || slices.Contains(ignored, option) || strings.HasPrefix(strings.ToLower(key), "x-")
	}
	for _, option := range want.Options {
		key, text := c.normal(ctx, h, option)
		listed, isListed := has[key]
		agrees := isListed && (listed == text || strings.HasPrefix(listed, text+".")) // As vers=4.2 does with vers=4.
		// What the kernel leaves out, or a server has a say in, or is relative, can only be held against the fstab.
		if !isListed || !want.CanRemount() || strings.HasSuffix(text, "%") {
			agrees = agrees || slices.Contains(c.Recorded, option)
		}
		for on, off := range restrictions() {
			if _, restricted := has[on]; key == on || key == off {
				agrees = restricted == (key == on)
			}
		}
		if wanted[key] = true; !agrees && !isIgnored(option, key) {
			differing = append(differing, option)
		}
	}
	for _, option := range c.Recorded {
		key, _ := c.normal(ctx, h, option)
		if _, isListed := has[key]; isListed && !wanted[key] && key != "rw" && key != "relatime" && !isIgnored(option, key) {
			differing = append(differing, option)
		}
	}
	slices.Sort(differing)
	return differing
}

// normal splits an option, and writes its value in one way.
func (c Comparison) normal(ctx context.Context, h host.Reader, option string) (key, text string) {
	key, text, _ = strings.Cut(cmp.Or(c.Translate[option], option), "=")
	switch key {
	case "tcp", "udp":
		return "proto", key
	case "nfsvers":
		return "vers", text
	case "mode", "umask", "fmask", "dmask", "file_mode", "dir_mode":
		return key, strings.TrimLeft(text, "0")
	case "size", "nr_inodes":
		digits := strings.TrimRight(text, "kKmMgGtT")
		if n, err := strconv.ParseInt(digits, 10, 64); err == nil && len(text)-len(digits) == 1 {
			return key, strconv.FormatInt(n<<(10*(1+strings.Index("kmgt", strings.ToLower(text[len(digits):])))), 10)
		}
	case "uid":
		if user, found, _ := accounts.LookupUser(ctx, h, text); found { // For an unknown one, mount gives the error.
			return key, strconv.Itoa(user.UID)
		}
	case "gid":
		if group, found, _ := accounts.LookupGroup(ctx, h, text); found {
			return key, strconv.Itoa(group.GID)
		}
	}
	return key, text
}

// Inheriting adds to a bind mount's options the restrictions of the file system that it shows, unless they say otherwise.
func (e Entry) Inheriting(ctx context.Context, h host.Reader) (Entry, error) {
	if !e.isBind() {
		return e, nil
	}
	all, err := Active(ctx, h)
	origin, folder := Mounted{}, realPath(h, e.Device)
	for _, m := range all {
		if files.Within(m.Point, folder) && len(m.Point) >= len(origin.Point) && m.Point != e.Point {
			origin = m
		}
	}
	for _, option := range origin.Options {
		if off := restrictions()[option]; off != "" && !slices.Contains(e.Options, off) && !slices.Contains(e.Options, option) {
			e.Options = append(slices.Clip(e.Options), option)
		}
	}
	return e, err
}
