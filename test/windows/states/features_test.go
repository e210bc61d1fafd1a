package states

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/host/command"
)

// cmdlets stands in for the modules ServerManager and Dism, with their parameters. What is installed is a file.
const cmdlets = `
enum InstallState { Available; Installed }
function Test-Has($name) { Test-Path -LiteralPath (Join-Path $env:FEATURES $name) }
function Set-Has($names, $has) { $names | ForEach-Object { $file = Join-Path $env:FEATURES $_; if ($has) { Set-Content $file 1 } else { Remove-Item $file } } }
function Get-WindowsFeature { [CmdletBinding()] param()
  'Web', 'Web-Ftp', 'Web-Ftp-Ext', 'Web-Http', 'Dns' | ForEach-Object {
    [pscustomobject]@{Name = $_; DisplayName = "Роль $_"; InstallState = [InstallState][int](Test-Has $_); Parent = $(if ($_ -match '(.*)-') { $Matches[1] })} } }
function Install-WindowsFeature { [CmdletBinding()] param([string[]]$Name, [switch]$IncludeManagementTools, [string[]]$Source)
  Set-Has ($Name + 'Web-Ftp') $true; Set-Content (Join-Path $env:FEATURES source) $Source; Write-Warning 'text'
  [pscustomobject]@{Success = $true; RestartNeeded = 'Yes'; ExitCode = 'SuccessRestartRequired'} }
function Uninstall-WindowsFeature { [CmdletBinding()] param([string[]]$Name, [switch]$Remove)
  Set-Has $Name $false; [pscustomobject]@{Success = $true; RestartNeeded = 'No'} }
function Get-WindowsOptionalFeature { [CmdletBinding()] param([Parameter(Mandatory)][switch]$Online)
  [pscustomobject]@{FeatureName = 'Telnet'; State = $(if (Test-Has Telnet) { 'EnablePending' } else { 'Disabled' })} }
function Enable-WindowsOptionalFeature { [CmdletBinding()] param([switch]$Online, [string[]]$FeatureName, [Parameter(Mandatory)][switch]$NoRestart, [switch]$All)
  Set-Has $FeatureName $true; [pscustomobject]@{RestartNeeded = $false} }
function Disable-WindowsOptionalFeature { [CmdletBinding()] param([switch]$Online, [string[]]$FeatureName, [Parameter(Mandatory)][switch]$NoRestart)
  Set-Has $FeatureName $false }
function Get-WindowsCapability { [CmdletBinding()] param([Parameter(Mandatory)][switch]$Online)
  [pscustomobject]@{Name = 'SSH~~1.0'; State = $(if (Test-Has 'SSH~~1.0') { 'Installed' } else { 'NotPresent' })} }
function Add-WindowsCapability { [CmdletBinding()] param([switch]$Online, [string]$Name) Set-Has $Name $true }
function Remove-WindowsCapability { [CmdletBinding()] param([switch]$Online, [string]$Name) Set-Has $Name $false }
`

// withCmdlets runs the real scripts in pwsh. A listing is asked for anew only after a change, as pwsh is slow to start.
func withCmdlets(t *testing.T, system *standIn) (folder string) {
	if _, err := exec.LookPath("pwsh"); err != nil {
		t.Skip("needs pwsh")
	}
	folder, answers := t.TempDir(), map[string]command.Result{}
	system.programs["powershell"] = func(spec command.Spec) command.Result {
		script := spec.Argv[len(spec.Argv)-1]
		if answer, known := answers[script]; known {
			return answer
		}
		spec.Argv = []string{"pwsh", "-NoProfile", "-NonInteractive", "-Command", cmdlets + script}
		spec.Env = append(spec.Env, "FEATURES="+folder, "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off")
		result, err := command.System{}.Run(t.Context(), spec)
		if err != nil {
			t.Error(err)
		}
		if answers[script] = result; !strings.Contains(script, "@(Get-") {
			clear(answers)
		}
		return result
	}
	return folder
}

func TestServerRolesWithWhatIsExcluded(t *testing.T) {
	h, system := pretend(t)
	folder := withCmdlets(t, system)
	const source = `D:\’; throw 1; ’$(throw 2)"`
	results := h.Conform(`roles: {win_servermanager.installed: [features: [web], recurse: True, exclude: Web-Ftp, source: '` + source + `']}`)
	same(t, results[0].Changes, `{'Web': {'old': '', 'new': 'Роль Web'}, 'Web-Http': {'old': '', 'new': 'Роль Web-Http'}}`)
	same(t, system.events, "restart needed")
	given, _ := os.ReadFile(filepath.Join(folder, "source"))
	holds(t, string(given), source)
	h.refuses(`Web*: win_servermanager.installed`, `no role or feature named "Web*"`)
	h.Conform(`Web-Http,Dns: win_servermanager.removed`)
	h.expect(`win_servermanager.list_installed => {'Web': 'Роль Web'}`)
}

func TestOptionalFeaturesAndCapabilities(t *testing.T) {
	h, system := pretend(t)
	withCmdlets(t, system)
	h.Conform(`{Telnet: {dism.feature_installed: [enable_parent: True]}, SSH~~1.0: dism.capability_installed}`)
	h.expect(`dism.installed_features => ['Telnet']`)
	h.Conform(`{Telnet: dism.feature_removed, SSH~~1.0: dism.capability_removed}`)
}
