package states

import (
	"testing"

	"github.com/natron-cm/natron/internal/host/windows/scm"
	"github.com/natron-cm/natron/internal/value"
)

func TestAServiceIsCreatedStartedAndRemoved(t *testing.T) {
	h, system := pretend(t)
	const web = `
web: {service.present: [name: Веб служба, bin_path: C:/Program Files/web.exe, exe_args: -p 80, start_type: auto, start_delayed: True, dependencies: [db]]}
run: {service.running: [name: Веб служба, enable: True, watch: [web]]}`
	h.Conform(`db: {service.present: [bin_path: 'C:\db.exe']}
db runs: {service.running: [name: db]}` + web)
	same(t, system.services["ВЕБ СЛУЖБА"].Command, `"C:\Program Files\web.exe" -p 80`)
	h.expect(`
		service.get_enabled => ['Веб служба']
		service.get_disabled => ['db']
		service.enabled db => False
		service.status d* => {'db': True}
		service.restart db => True
		service.modify db description=x start_type=Manual => {'Description': 'x'}
		service.create db x.exe => ERROR Already Exists
		service.modify none description=x => ERROR not available`)
	same(t, system.events, "start db; start Веб служба; stop Веб служба; stop db; start db; start Веб служба")
	h.Conform(`db: service.disabled`)
	h.Conform(`db: service.dead`)
	h.Conform(`db: service.running`)
	same(t, system.services["DB"].Start.String(), "Disabled")
	h.Conform(`db: service.enabled`)
	system.services["DB"].state = scm.Paused
	h.Conform(`db: service.running`)
	h.Conform(`db: service.absent
dead: {service.dead: [name: db]}`)
}

func TestAnUnquotedProgramWithASpaceIsQuoted(t *testing.T) {
	h, system := pretend(t)
	system.services.put("a", service{Config: scm.Config{Type: 0x10, Command: `c:\A.EXE -x`}, state: scm.Stopped})
	system.services.put("b", service{Config: scm.Config{Type: 0x10, Command: `C:\My App\b.exe -x`}, state: scm.Stopped})
	h.keeps(`a: {service.present: [bin_path: 'C:\a.exe', exe_args: -x]}`)
	h.Conform(`b: {service.present: [exe_args: -x]}`)
	same(t, system.services["B"].Command, `"C:\My App\b.exe" -x`)
}

func TestAServiceGetsItsAccountPasswordAndRight(t *testing.T) {
	h, system := pretend(t)
	sls := func(password string) string {
		return `служба: {user.present: [password: ` + password + `]}
web: {service.present: [bin_path: 'C:\web.exe', account_name: СЛУЖБА, account_password: ` + password + `]}`
	}
	hidden(t, h.Conform(sls("first-Pass1")), "first-Pass1")
	rotated := h.Conform(sls("second-Pass2"))
	same(t, rotated[1].Changes, `{'Password': '********'}`)
	web := system.services["WEB"]
	same(t, web.Account+" "+*web.password, `.\служба second-Pass2`)
	same(t, system.rights[system.users["СЛУЖБА"].SID], "SeServiceLogonRight")
	clear(system.rights)
	same(t, h.Conform(sls("second-Pass2"))[1].Changes, `{'Granted': 'SeServiceLogonRight'}`)
	for account, stored := range map[string]string{
		`NT SERVICE\web`: `NT SERVICE\web`, `corp\WEB$`: `CORP\web$`, "S-1-5-20": `NT AUTHORITY\NetworkService`, "СИСТЕМА": "LocalSystem",
	} {
		holds(t, value.Str(h.Conform(`web: {service.present: [account_name: '` + account + `']}`)[0].Changes), "ServiceAccount")
		same(t, system.services["WEB"].Account, stored)
	}
	h.refuses(`new: {service.present: [bin_path: 'C:\a.exe', account_name: nobody]}`, "no account nobody")
	h.expect(`service.available new => False`)
}

func TestAPasswordForAnAccountThatHasNoneIsRefused(t *testing.T) {
	h, system := pretend(t)
	h.Conform(`web: {service.present: [bin_path: 'C:\web.exe', account_password: '']}`)
	h.refuses(`web: {service.present: [account_password: unused-Pass1]}`, "LocalSystem has no password")
	h.refuses(`new: {service.present: [bin_path: a.sys, service_type: kernel, account_password: unused-Pass1]}`, "a driver takes no account_password")
	h.refuses(`new: {task.present: [cmd: a.exe, password: unused-Pass1]}`, "System has no password")
	for _, account := range []string{"СИСТЕМА", "LocalService", "S-1-5-20", `NT SERVICE\web`, `corp\WEB$`} {
		h.refuses(`web: {service.present: [account_name: '`+account+`', account_password: unused-Pass1]}`, "has no password")
	}
	for _, account := range []string{"СИСТЕМА", "LocalService", "S-1-5-20"} {
		h.refuses(`new: {task.present: [cmd: a.exe, user_name: `+account+`, password: unused-Pass1]}`, account+" has no password")
	}
	same(t, system.services["WEB"].Account, "LocalSystem")
}

func TestAServiceThatDoesNotComeUpIsAFailure(t *testing.T) {
	h, _ := pretend(t)
	h.Conform(`{crash: {service.present: [bin_path: crash.exe]}, hang: {service.present: [bin_path: hang.exe]}}`)
	h.failed(h.Apply(`crash: service.running`), "stopped with error")
	h.failed(h.Apply(`hang: {service.running: [timeout: 1]}`), `"Start Pending" after 1s`)
	h.refuses(`none: service.running`, "not available")
	h.refuses(`none: service.present`, "bin_path is needed")
	h.refuses(`crash: {service.present: [start_delayed: True]}`, "requires start_type")
	h.refuses(`crash: {service.present: [bin_path: '"C:\a.exe" -x']}`, "exe_args")
	h.refuses(`crash: {service.present: [service_type: kernel, exe_args: -x]}`, "a driver takes no exe_args")
}

func TestAServicesSIDFollowsFromItsName(t *testing.T) {
	same(t, scm.Service{Name: "TrustedInstaller"}.SID(), "S-1-5-80-956008885-3418522649-1831038044-1853292631-2271478464")
}
