package chocolatey

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/command/powershell"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/tree/source"
	"github.com/natron-cm/natron/internal/value"
)

// Source is a repository that Chocolatey is told of.
type Source struct {
	Name     string    `arg:"name,required"`            // A name for the source.
	Location string    `arg:"source_location,required"` // Its URL or folder.
	User     string    `arg:"username"`                 // The user to log in as.
	Password args.Text `arg:"password,secret"`          // That user's password. Chocolatey takes it only on its command line.
	Priority int       `arg:"priority"`                 // Sources with lower numbers are asked first; 0 is none.
	Disabled bool
}

// Sources lists the sources, without their passwords.
func Sources(ctx context.Context, h host.Reader) (all []Source, err error) {
	const name, location, disabled, user, priority = 0, 1, 2, 3, 5
	listed, err := rows(ctx, h, argv.Of("source", "list"))
	for _, fields := range listed {
		if len(fields) > priority {
			rank, _ := strconv.Atoi(fields[priority])
			all = append(all, Source{Name: fields[name], Location: fields[location], User: fields[user], Priority: rank,
				Disabled: strings.EqualFold(fields[disabled], "true")})
		}
	}
	return all, err
}

// Info describes the source under Salt's keys.
func (s Source) Info() *value.Map {
	return value.MapOf("URL: ", s.Location, "Disabled", value.Str(s.Disabled), "User: ", s.User)
}

// Add adds the source, or replaces the one of its name.
func (s Source) Add(ctx context.Context, w host.Writer) (string, error) {
	return s.Do(ctx, w, "add", argv.Of().Joined("--source", s.Location).Joined("--user", s.User).
		Joined("--password", string(s.Password)).Joined("--priority", strconv.Itoa(s.Priority))...)
}

// Do runs one of the source command's verbs, such as enable.
func (s Source) Do(ctx context.Context, w host.Writer, verb string, options ...string) (string, error) {
	result, err := choco(ctx, w.Reader, w.Run, argv.Of("source", verb, "--name="+s.Name).Add(options...))
	const nothingToDo = 2
	if result.Code != nothingToDo {
		err = cmp.Or(err, result.Err())
	}
	return strings.TrimSpace(result.Stdout), err
}

// Bootstrap holds the arguments that install Chocolatey itself.
type Bootstrap struct {
	Force   bool      `arg:"force"`                                                         // Run the installer even if Chocolatey is there.
	Source  string    `arg:"source" default:"https://community.chocolatey.org/install.ps1"` // Its install.ps1, or its .nupkg file.
	Version args.Text `arg:"version"`                                                       // The version that install.ps1 is to fetch.
}

const bootstrapScript = `$ErrorActionPreference = 'Stop'
if ($env:NATRON_INSTALLER -notlike '*.nupkg') { & $env:NATRON_INSTALLER; return }
$folder = Join-Path ([IO.Path]::GetTempPath()) ([Guid]::NewGuid())
Add-Type -AssemblyName System.IO.Compression.FileSystem
try {
	[IO.Compression.ZipFile]::ExtractToDirectory($env:NATRON_INSTALLER, $folder)
	& (Join-Path $folder 'tools/chocolateyInstall.ps1')
} finally { Remove-Item -LiteralPath $folder -Recurse -Force }`

// Apply fetches the installer and runs it.
func (b Bootstrap) Apply(ctx context.Context, s *call.Scope, w host.Writer) error {
	if !win32.Is(w.Reader) {
		return win32.ErrNotWindows
	}
	file, err := source.Find(ctx, s, source.Spec{Source: b.Source, SkipVerify: true})
	if err != nil {
		return err
	}
	path, err := file.Cache(ctx)
	if err != nil {
		return err
	}
	spec := powershell.Command("powershell", bootstrapScript)
	spec.Env = append(spec.Env, "NATRON_INSTALLER="+path, "chocolateyVersion="+string(b.Version))
	return w.Do(ctx, spec)
}
