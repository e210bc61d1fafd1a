package network

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/value"
)

// socket is a line of one of Linux's tables in /proc/net, which need no netstat to read.
type socket struct {
	protocol, state, uid, inode string
	local, remote               netip.AddrPort
	sending, receiving          int
}

func sockets(protocols ...string) (all []socket, err error) {
	if runtime.GOOS != "linux" {
		return nil, fmt.Errorf("this is not available on %s", runtime.GOOS)
	}
	for _, protocol := range protocols {
		data, err := os.ReadFile("/proc/net/" + protocol)
		if err != nil && !errors.Is(err, os.ErrNotExist) { // A kernel may lack IPv6.
			return nil, err
		}
		all = append(all, parseSockets(protocol, string(data))...)
	}
	return all, nil
}

func parseSockets(protocol, table string) (all []socket) {
	states := strings.Fields("UNKNOWN ESTABLISHED SYN_SENT SYN_RECV FIN_WAIT1 FIN_WAIT2 TIME_WAIT CLOSE CLOSE_WAIT LAST_ACK LISTEN CLOSING SYN_RECV")
	for line := range strings.Lines(table) {
		fields := strings.Fields(line)
		if len(fields) < 10 || !strings.HasSuffix(fields[0], ":") {
			continue
		}
		sending, receiving, _ := strings.Cut(fields[4], ":")
		all = append(all, socket{
			protocol: protocol, state: states[hexadecimal(fields[3])%len(states)], uid: fields[7], inode: fields[9],
			local: endpoint(fields[1]), remote: endpoint(fields[2]), sending: hexadecimal(sending), receiving: hexadecimal(receiving),
		})
	}
	return all
}

func hexadecimal(text string) int {
	n, _ := strconv.ParseUint(text, 16, 31) // The kernel wrote it.
	return int(n)
}

// endpoint reads an address, printed as words of 32 bits in the host's byte order, and a port.
func endpoint(text string) netip.AddrPort {
	words, port, _ := strings.Cut(text, ":")
	var raw []byte
	for ; len(words) >= 8; words = words[8:] {
		word, _ := strconv.ParseUint(words[:8], 16, 32)
		raw = binary.NativeEndian.AppendUint32(raw, uint32(word))
	}
	address, _ := netip.AddrFromSlice(raw)
	return netip.AddrPortFrom(address, uint16(hexadecimal(port)))
}

// socketHolders gives pid/name by a socket's inode, for the processes that may be looked into.
func socketHolders() map[string]string {
	holders := map[string]string{}
	descriptors, _ := filepath.Glob("/proc/[0-9]*/fd/*") // The pattern is well formed.
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(descriptor) // It may have been closed.
		inode, isSocket := strings.CutPrefix(strings.TrimSuffix(target, "]"), "socket:[")
		if process := path.Dir(path.Dir(descriptor)); isSocket && holders[inode] == "" {
			name, _ := os.ReadFile(process + "/comm")
			holders[inode] = path.Base(process) + "/" + strings.TrimSpace(string(name))
		}
	}
	return holders
}

func asNetstat(at netip.AddrPort) string {
	if at.Port() == 0 {
		return at.Addr().String() + ":*"
	}
	return at.Addr().String() + ":" + strconv.Itoa(int(at.Port()))
}

// Netstat lists the TCP and UDP sockets, with the program that holds each, on Linux.
type Netstat struct{}

func (Netstat) Call(context.Context, *call.Scope) (value.Value, error) {
	all, err := sockets("tcp", "tcp6", "udp", "udp6")
	list, holders := value.NewList(), socketHolders()
	for _, s := range all {
		row := value.MapOf("proto", s.protocol, "recv-q", strconv.Itoa(s.receiving), "send-q", strconv.Itoa(s.sending),
			"local-address", asNetstat(s.local), "remote-address", asNetstat(s.remote), "user", s.uid, "inode", s.inode, "program", "-")
		if holder, known := holders[s.inode]; known {
			row.Set("program", holder)
		}
		if strings.HasPrefix(s.protocol, "tcp") {
			row.Set("state", s.state)
		}
		list.Append(row)
	}
	return list, err
}

// ActiveTCP numbers the established TCP connections, and gives both ends of each, on Linux.
type ActiveTCP struct{}

func (ActiveTCP) Call(context.Context, *call.Scope) (value.Value, error) {
	all, err := sockets("tcp", "tcp6")
	active := value.NewMap(0)
	for _, s := range all {
		if s.state == "ESTABLISHED" {
			active.Set(active.Len(), value.MapOf("local_addr", s.local.Addr().String(), "local_port", int(s.local.Port()),
				"remote_addr", s.remote.Addr().String(), "remote_port", int(s.remote.Port())))
		}
	}
	return active, err
}
