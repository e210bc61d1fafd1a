// Package database talks to PostgreSQL and MySQL servers through their command-line clients.
// SQL goes to the client's standard input and a password to its environment, never to its arguments.
package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
)

// Client runs SQL on one server.
type Client struct {
	spec    command.Spec
	prelude string                    // Comes before all SQL.
	asRows  func(query string) string // Makes a query print escaped, tab-separated rows.
	// complaint picks the cause out of a failed client's output, which may also repeat the SQL.
	complaint func(stderr string) string
	absences  []string // Words in a complaint about something that an earlier state could provide.
	secrets   []string
}

// Hiding returns a client whose errors never show a secret.
func (c Client) Hiding(secret string) Client {
	if secret != "" {
		c.secrets = append(slices.Clip(c.secrets), secret)
	}
	return c
}

// Rows runs a query that changes nothing.
func (c Client) Rows(ctx context.Context, h host.Reader, query string) ([][]string, error) {
	output, err := c.run(ctx, h.Query, c.asRows(query))
	return parseRows(output), err
}

// Row returns a query's first row, or nil.
func (c Client) Row(ctx context.Context, h host.Reader, query string) ([]string, error) {
	rows, err := c.Rows(ctx, h, query)
	if len(rows) == 0 {
		return nil, err
	}
	return rows[0], err
}

// Listing holds the rest of each row by its first two fields: a kind of object, and its name.
type Listing map[[2]string][]string

type listings struct {
	sync.Mutex
	byRequest map[string]Listing
}

// List runs queries with one start of the client, and gives the same answer again until a program has changed the host.
func (c Client) List(ctx context.Context, h host.Reader, queries ...string) (Listing, error) {
	known, err := host.Cached(h, func() (*listings, error) { return &listings{byRequest: map[string]Listing{}}, nil })
	if err != nil {
		return nil, err
	}
	request := fmt.Sprintf("%q", [][]string{c.spec.Argv, c.spec.Env, {cmp.Or(c.spec.RunAs, h.Defaults.RunAs)}, queries})
	known.Lock()
	defer known.Unlock()
	if listing, found := known.byRequest[request]; found {
		return listing, nil
	}
	statements := make([]string, len(queries))
	for i, query := range queries {
		statements[i] = c.asRows(query)
	}
	output, err := c.run(ctx, h.Query, strings.Join(statements, ";\n"))
	if err != nil {
		return nil, err
	}
	listing := Listing{}
	for _, row := range parseRows(output) {
		if len(row) >= 2 {
			listing[[2]string(row)] = row[2:]
		}
	}
	known.byRequest[request] = listing
	return listing, nil
}

// Exec runs statements in turn, up to the first that fails.
func (c Client) Exec(ctx context.Context, w host.Writer, statements ...string) error {
	_, err := c.run(ctx, w.Run, strings.Join(statements, ";\n"))
	return err
}

func (c Client) run(ctx context.Context, run func(context.Context, command.Spec) (command.Result, error), sql string) (string, error) {
	if strings.ContainsRune(sql, 0) { // psql would drop the rest of the line, with its closing quote.
		return "", errors.New("a name or password cannot hold a NUL character")
	}
	c.spec.Stdin = strings.NewReader(c.prelude + sql + ";\n")
	result, err := run(ctx, c.spec)
	if err != nil || result.Err() == nil {
		return result.Stdout, err
	}
	result.Stdout, result.Stderr = "", c.complaint(result.Stderr)
	for _, secret := range c.secrets {
		result.Stderr = strings.ReplaceAll(result.Stderr, secret, "********")
	}
	if slices.ContainsFunc(c.absences, func(words string) bool { return strings.Contains(result.Stderr, words) }) {
		return "", host.Absentf("%w", result.Err())
	}
	return "", result.Err()
}

// parseRows reads the text format of PostgreSQL's COPY, of which that of mysql --batch is a subset.
func parseRows(output string) (rows [][]string) {
	unescape := strings.NewReplacer(`\\`, `\`, `\t`, "\t", `\n`, "\n", `\r`, "\r", `\b`, "\b", `\f`, "\f", `\v`, "\v", `\0`, "\x00", `\N`, "")
	for line := range strings.Lines(output) {
		row := strings.Split(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"), "\t")
		for i, field := range row {
			row[i] = unescape.Replace(field)
		}
		rows = append(rows, row)
	}
	return rows
}

func quoted(mark, text string) string { return mark + strings.ReplaceAll(text, mark, mark+mark) + mark }

func doubleBackslashes(text string) string { return strings.ReplaceAll(text, `\`, `\\`) }

// variables lists those of the name and value pairs that have a value, as an environment does.
func variables(pairs ...string) (env []string) {
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			env = append(env, pair[0]+"="+pair[1])
		}
	}
	return env
}
