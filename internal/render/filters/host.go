package filters

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/ncruces/go-strftime"

	"github.com/natron-cm/natron/internal/host/accounts"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/jinja"
	"github.com/natron-cm/natron/internal/value"
)

// The filters that look at the host, the clock or the network.
func hostFilters() table {
	return table{
		"which":        Invoker("cmd.which"),
		"http_query":   Invoker("http.query"),
		"file_hashsum": fileHash,
		"is_empty":     onPath(isEmptyFile),
		"is_text_file": onPath(func(c *jinja.Call, path string) (value.Value, error) { return fileKind(c, path) == textFile, nil }),
		"is_bin_file":  onPath(func(c *jinja.Call, path string) (value.Value, error) { return fileKind(c, path) == binaryFile, nil }),
		"list_files":   onPath(listFiles),
		"get_uid":      observing(userID),
		"dns_check":    observing(checkDNS),
		"strftime":     observing(formatTime),
		"date_format":  observing(formatTime),
	}
}

// observing marks a filter whose result does not follow from its arguments.
func observing(f jinja.Function) jinja.Function {
	return func(c *jinja.Call) (value.Value, error) {
		ScopeOf(c).Observe()
		if ScopeOf(c).Offline != nil {
			return value.StandIn("host"), nil
		}
		return f(c)
	}
}

func onPath(f func(c *jinja.Call, path string) (value.Value, error)) jinja.Function {
	return observing(func(c *jinja.Call) (value.Value, error) {
		var path string
		if err := c.Unpack("path", &path); err != nil {
			return nil, err
		}
		return f(c, path)
	})
}

func fileHash(c *jinja.Call) (value.Value, error) {
	path, algorithm := "", "sha256"
	if err := c.Unpack("path", &path, "form?", &algorithm); err != nil {
		return nil, err
	}
	return invoke(c, "hashutil.digest_file", path, algorithm)
}

func isEmptyFile(c *jinja.Call, path string) (value.Value, error) {
	content, _, err := files.Open(ScopeOf(c).Host, path)
	return err == nil && content.Size() == 0, nil
}

type kind int

const (
	unreadable kind = iota
	textFile
	binaryFile
)

// fileKind judges a file by its start.
func fileKind(c *jinja.Call, path string) kind {
	const sampleSize = 2048
	content, _, err := files.Open(ScopeOf(c).Host, path)
	if err != nil {
		return unreadable
	}
	reader, err := content.Open(c.Context())
	if err != nil {
		return unreadable
	}
	defer reader.Close()
	start, err := io.ReadAll(io.LimitReader(reader, sampleSize))
	invalid := len(start) - len(bytes.ToValidUTF8(start, nil))
	switch {
	case err != nil:
		return unreadable
	case bytes.IndexByte(start, 0) >= 0, invalid >= utf8.UTFMax && invalid*10 > len(start)*3:
		return binaryFile
	}
	return textFile
}

func listFiles(c *jinja.Call, folder string) (value.Value, error) {
	paths := value.NewList(folder)
	err := files.Walk(ScopeOf(c).Host, folder, func(path string, _ files.Info) error {
		if path != folder {
			paths.Append(path)
		}
		return nil
	})
	if files.IsMissing(err) {
		return paths, nil
	}
	return paths, err
}

func userID(c *jinja.Call) (value.Value, error) {
	var name value.Value
	if err := c.Unpack("user", &name); err != nil || name == nil {
		return os.Geteuid(), err
	}
	user, found, err := accounts.LookupUser(c.Context(), ScopeOf(c).Host, value.Str(name))
	if !found {
		return nil, err
	}
	return user.UID, err
}

// checkDNS resolves a name to the first of its addresses that answers on a port, or else to the first.
func checkDNS(c *jinja.Call) (value.Value, error) {
	var name string
	var port, useIPv6 value.Value
	var safe bool // In Salt, only the kind of exception.
	if err := c.Unpack("addr", &name, "port", &port, "safe?", &safe, "ipv6?", &useIPv6); err != nil {
		return nil, err
	}
	family := "ip"
	if useIPv6 == false {
		family = "ip4"
	}
	found, err := net.DefaultResolver.LookupNetIP(c.Context(), family, name)
	if err != nil {
		return nil, err
	}
	if value.Truthy(useIPv6) && slices.ContainsFunc(found, isIPv6) {
		found = slices.DeleteFunc(found, func(a netip.Addr) bool { return !isIPv6(a) })
	}
	dialer := net.Dialer{Timeout: 2 * time.Second}
	for _, address := range found {
		if connection, err := dialer.DialContext(c.Context(), "tcp", net.JoinHostPort(address.String(), value.Str(port))); err == nil {
			return bracketed(address.Unmap()), connection.Close()
		}
	}
	return bracketed(found[0].Unmap()), nil
}

func isIPv6(a netip.Addr) bool { return a.Unmap().Is6() }

func formatTime(c *jinja.Call) (value.Value, error) {
	var date value.Value
	format := "%Y-%m-%d"
	if err := c.Unpack("date", &date, "format?", &format); err != nil {
		return nil, err
	}
	moment, err := parseTime(date)
	return strftime.Format(format, moment), err
}

// parseTime takes None or "now", seconds since 1970, or a date that starts with its year.
func parseTime(date value.Value) (time.Time, error) {
	if date == nil || date == "now" {
		return time.Now(), nil
	}
	text := value.Str(date)
	if seconds, err := strconv.ParseFloat(text, 64); err == nil {
		return time.UnixMicro(int64(math.Round(seconds * 1e6))), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime, time.DateOnly, "2006/01/02 15:04:05", "2006/01/02"} {
		if moment, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return moment, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not seconds since 1970, or a date such as 2006-01-02 15:04:05", text)
}
